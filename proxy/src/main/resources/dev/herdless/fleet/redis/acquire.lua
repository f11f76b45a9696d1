#!lua flags=allow-oom
-- Gives an envelope that the caller does not know, or the lease, or the time that another's lease has left.
local lease, entry, vary, unshareable, awaited_outcome = KEYS[2], KEYS[3], KEYS[4], KEYS[5], KEYS[6]
local token, lease_millis, names, known_id, rejected_id, inbox, awaited_nonce, wake_up = unpack(ARGV)
local overtaken = ARGV[9] == '1'

local outcome = awaited_outcome and redis.call('GET', awaited_outcome)
if outcome then
  return {'ended', nonce_or(token), outcome}
end

local other_names = varies_otherwise(vary, names)
if other_names then
  return other_names
end

local nonce = nonce_or(token)
local found = find(entry, nonce)
local found_id = found and found[3]
if found and found_id ~= known_id and found_id ~= rejected_id then
  return found
end

local recent = redis.call('GET', unshareable)
if recent then
  return {'ended', nonce, recent}
end

local holder = redis.call('HMGET', lease, 'nonce', 'owner')
if holder[1] == nonce then
  -- A purge came while the caller waited, and overtook that fetch. The next purge may overtake this one too.
  if overtaken or (awaited_nonce ~= '0' and awaited_nonce ~= nonce) then
    return {'ended', nonce, 'not-held'}
  end
  redis.call('HSET', lease, 'wake:' .. inbox, '')
  return {'held', holder[2], nonce, redis.call('PTTL', lease)}
end

-- Any lease that is left here is one that a purge has voided, and its waiters wait in vain.
if holder[1] then
  end_lease(lease, wake_up)
end
redis.call('HSET', lease, 'nonce', nonce, 'owner', token)
redis.call('PEXPIRE', lease, lease_millis)
redis.call('HSET', record, 'granted', token)
outlive(lease_millis)
return {'granted', nonce}
