#!lua flags=allow-oom
-- Appends a notice and rings the bell. Gives the epoch, the entry's number and, for a receipt, the members.
local stream, length, from, receipt, notice, route, mode, override_millis = unpack(ARGV, 4)

local reply = {epoch()}
local met_format_1 = has_met_format_1()
add(reply, redis.call('HINCRBY', state, stream, 1))
if not met_format_1 then
  redis.call('HSET', state, 'format2', narrow_note())
end
redis.call('XADD', streams[stream], 'MAXLEN', '~', length, reply[2] .. '-0',
  'at', now, 'from', from, 'receipt', receipt, 'notice', notice, 'format', 2)
redis.call('PUBLISH', bell, from)

-- The end of an override is kept as long as that would have lasted, for a node that misses the notice.
if route then
  local ends = now + override_millis
  for _, earlier in ipairs(fields_after(overrides, now)) do
    if earlier.name == route and mode == 'OFF' then
      ends = earlier.at
    end
  end
  redis.call('HSET', overrides, route, string.format('%.0f %s', ends, mode))
end
return receipt == '0' and reply or add_members(reply)
