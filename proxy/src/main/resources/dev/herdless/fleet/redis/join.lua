#!lua flags=allow-oom
-- Registers a node. Returns the epoch, where each stream starts and ends, whether a node that writes format 1 has
-- appended in this epoch, and the overrides.
local id, name = ARGV[4], ARGV[5]
local just_connected, new_epoch = ARGV[6] == '1', ARGV[7] == '1'

-- Different replication ids mean a failover or a restart, and either may have brought back what was purged.
if new_epoch or (just_connected and redis.call('HGET', state, 'shards') ~= shards) then
  begin_epoch()
end
register(id, name)
publish_change()

local reply = {epoch()}
for _, stream in ipairs({'broad', 'narrow'}) do
  local first = redis.call('XRANGE', streams[stream], '-', '+', 'COUNT', 1)[1]
  add(reply, first and number_of(first) - 1 or head(stream), head(stream))
end
add(reply, has_seen_format_1() and 1 or 0)
for _, override in ipairs(fields_after(overrides, now)) do
  add(reply, override.name, override.text, override.at - now)
end
return reply
