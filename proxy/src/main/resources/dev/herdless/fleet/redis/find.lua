#!lua flags=allow-oom
-- Gives an envelope or its Vary names as acquire does, but changes nothing.
local entry, vary = KEYS[2], KEYS[3]

return varies_otherwise(vary, ARGV[1]) or find(entry, redis.call('HGET', record, 'nonce')) or {'absent'}
