#!lua flags=allow-oom
-- Gives INFO's text and the slow log's length. Hosted Redis often withholds them, which is no failure.
local info, slow = redis.pcall('INFO', 'memory', 'stats'), redis.pcall('SLOWLOG', 'LEN')
return {type(info) == 'string' and info or '', type(slow) == 'number' and slow or 0}
