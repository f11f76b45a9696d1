#!lua flags=allow-oom
-- Extends a lease. Returns 1, or 0 if it was lost.
local lease_millis = ARGV[4]

if not holds() then
  release()
  return 0
end
redis.call('HSET', lease, 'nonce', nonce, 'owner', token)
redis.call('PEXPIRE', lease, lease_millis)
keep_record_for(lease_millis)
return 1
