-- The prelude of each script that a lease's holder runs.
-- KEYS: the record, the lease, and the lease's entry. ARGV: the token, the nonce, and the message that wakes waiters.
local lease, leased_entry = KEYS[2], KEYS[3]
local token, nonce, wake_message = ARGV[1], ARGV[2], ARGV[3]

-- A lease that expired or was evicted still counts, as long as no other was granted on the resource since.
local function holds()
  local current, last_granted = unpack(redis.call('HMGET', record, 'nonce', 'granted'))
  return current == nonce and (redis.call('HGET', lease, 'owner') or last_granted) == token
end

-- Ends the lease if it is still this holder's, and wakes its waiters. Returns whether there were any.
local function release()
  return redis.call('HGET', lease, 'owner') == token and end_lease(lease, wake_message)
end
