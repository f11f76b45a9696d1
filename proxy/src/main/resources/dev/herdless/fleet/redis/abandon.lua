#!lua flags=allow-oom
-- Ends a lease with no envelope. Gives 0 if it was lost.
local outcome_key, unshareable = KEYS[4], KEYS[5]
local outcome, drops_copy, lasting_outcome, lasting_millis = ARGV[4], ARGV[5] == '1', ARGV[6], ARGV[7]

-- It is filed under the lease's token, so only those who waited on this fetch find it.
local OUTCOME_MILLIS = 10000

local held = holds()
if release() and held and outcome ~= '' then
  redis.call('SET', outcome_key, outcome, 'PX', OUTCOME_MILLIS)
end
if held and drops_copy then
  drop(leased_entry)
end
if held and lasting_outcome ~= '' then
  redis.call('SET', unshareable, lasting_outcome, 'PX', lasting_millis)
end
return held and 1 or 0
