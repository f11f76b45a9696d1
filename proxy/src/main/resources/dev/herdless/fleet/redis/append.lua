#!lua flags=allow-oom
-- Appends a notice to a stream and tells all nodes. Returns the epoch, the entry's number and, if a receipt is wanted,
-- the members.
local stream, length, from, receipt, notice, route, mode, override_millis = unpack(ARGV, 4)

local reply = {epoch()}
local seen_format_1 = has_seen_format_1()
add(reply, redis.call('HINCRBY', state, stream, 1))
if not seen_format_1 then
  redis.call('HSET', state, 'format2', format_2_marker())
end
redis.call('XADD', streams[stream], 'MAXLEN', '~', length, reply[2] .. '-0',
  'at', now, 'from', from, 'receipt', receipt, 'notice', notice, 'format', 2)
redis.call('PUBLISH', change_channel, from)

-- An OFF is kept for as long as the override that it ends would have lasted, for nodes that miss the notice.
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
