#!lua flags=allow-oom
-- Returns the epoch and then, for each stream, its head and a page of the entries after the caller's cursor.
local PAGE = 200

local reply = {epoch()}
for i, stream in ipairs({'broad', 'narrow'}) do
  local page = redis.call('XRANGE', streams[stream], '(' .. ARGV[3 + i] .. '-0', '+', 'COUNT', PAGE)
  add(reply, head(stream), #page)
  for _, entry in ipairs(page) do
    local _, at, _, from, _, receipt, _, notice, _, format = unpack(entry[2])
    add(reply, number_of(entry), math.max(0, now - at), from, receipt, format or 1, notice)
  end
end
return reply
