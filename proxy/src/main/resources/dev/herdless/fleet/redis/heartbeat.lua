#!lua flags=allow-oom
-- Notes that a node is alive or, if the name is empty, that it has left. Returns each member's id, name and
-- milliseconds since its last heartbeat.
local id, name = ARGV[4], ARGV[5]

register(id, name)
if name == '' then
  publish_change()
end
return add_members({})
