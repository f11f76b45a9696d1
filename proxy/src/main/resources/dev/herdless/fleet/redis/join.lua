#!lua flags=allow-oom
-- Registers a node. Gives the epoch, where each stream starts and ends, whether format 1 is about, and the overrides.
local id, name = ARGV[4], ARGV[5]
local just_connected, lost_purges = ARGV[6] == '1', ARGV[7] == '1'

-- Other ids of the masters mean a failover or a restart, and either may have brought back what was purged.
if lost_purges or (just_connected and redis.call('HGET', state, 'shards') ~= shards) then
  begin_epoch()
end
register(id, name)
ring_for_change()

local reply = {epoch()}
for _, stream in ipairs({'broad', 'narrow'}) do
  local first = redis.call('XRANGE', streams[stream], '-', '+', 'COUNT', 1)[1]
  add(reply, first and number_of(first) - 1 or head(stream), head(stream))
end
add(reply, has_met_format_1() and 1 or 0)
for _, override in ipairs(fields_after(overrides, now)) do
  add(reply, override.name, override.text, override.at - now)
end
return reply
