#!lua flags=allow-oom
-- Returns 'varies' or 'found' as acquire.lua does, or else 'absent'. Changes nothing.
local entry, vary = KEYS[2], KEYS[3]

return other_vary_names(vary, ARGV[1]) or find(entry, redis.call('HGET', record, 'nonce')) or {'absent'}
