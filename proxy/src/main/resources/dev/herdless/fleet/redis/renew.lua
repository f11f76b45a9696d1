#!lua flags=allow-oom
-- Extends a lease. Gives 0 if it is lost.
local lease_millis = ARGV[4]

if not holds() then
  release()
  return 0
end
redis.call('HSET', lease, 'nonce', nonce, 'owner', token)
redis.call('PEXPIRE', lease, lease_millis)
outlive(lease_millis)
return 1
