#!lua flags=allow-oom
-- Forgets a follower. After the last one, the holder can stop writing, and a relay whose body has ended is deleted.
local relay = KEYS[2]
local token, follower_id = unpack(ARGV)

local state, holder = unpack(redis.call('HMGET', relay, 'state', 'holder'))
if not state then
  return 0
end
local followers = followers_of(relay)
followers[follower_id] = nil
save_followers(relay, followers)
if next(followers) then
  return 1
end
if state ~= 'OFFERED' and state ~= 'OPEN' then
  redis.call('UNLINK', relay)
else
  tell(holder, token)
end
return 1
