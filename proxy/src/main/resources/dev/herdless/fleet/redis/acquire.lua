#!lua flags=allow-oom
-- Gives an envelope that the caller does not know, or the lease, or the time that another's lease has left.
local lease, entry, vary, awaited_outcome = KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local token, lease_millis, names, known_id, rejected_id, inbox = unpack(ARGV)

local outcome = awaited_outcome and redis.call('GET', awaited_outcome)
if outcome then
  return {'ended', nonce_or(token), outcome}
end

local known_names = redis.call('GET', vary)
if known_names and known_names ~= names then
  return {'varies', known_names}
end

local nonce = nonce_or(token)
local stored = redis.call('HMGET', entry, 'nonce', 'id', 'at', 'token', 'envelope')
if stored[1] == nonce and stored[2] ~= known_id and stored[2] ~= rejected_id then
  return {'found', nonce, stored[2], math.max(0, now() - stored[3]), stored[4], stored[5]}
end

local holder = redis.call('HMGET', lease, 'nonce', 'owner')
if holder[1] == nonce then
  redis.call('HSET', lease, 'wake:' .. inbox, '')
  return {'held', holder[2], redis.call('PTTL', lease)}
end

-- The waiters on a lease that a purge has voided stay noted, and are woken when this one ends.
redis.call('HSET', lease, 'nonce', nonce, 'owner', token)
redis.call('PEXPIRE', lease, lease_millis)
redis.call('HSET', record, 'granted', token)
outlive(lease_millis)
return {'granted', nonce}
