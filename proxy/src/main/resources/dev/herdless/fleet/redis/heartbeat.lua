#!lua flags=allow-oom
-- A node's heartbeat; with no name, its farewell. Gives each member's id, name and milliseconds of silence.
local id, name = ARGV[4], ARGV[5]

register(id, name)
if name == '' then
  ring_for_change()
end
return add_members({})
