#!lua flags=allow-oom
-- Ends a lease without an envelope. Returns 1, or 0 if the lease was lost.
local outcome_key, unshareable = KEYS[4], KEYS[5]
local outcome, drops_envelope, lasting_outcome, lasting_millis = ARGV[4], ARGV[5] == '1', ARGV[6], ARGV[7]

-- The outcome's key has the lease's token in it, so only the nodes that waited for this fetch find it.
local OUTCOME_MILLIS = 10000

local held = holds()
if release() and held and outcome ~= '' then
  redis.call('SET', outcome_key, outcome, 'PX', OUTCOME_MILLIS)
end
if held and drops_envelope then
  drop(leased_entry)
end
if held and lasting_outcome ~= '' then
  redis.call('SET', unshareable, lasting_outcome, 'PX', lasting_millis)
end
return held and 1 or 0
