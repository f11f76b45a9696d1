#!lua flags=allow-oom
-- Returns INFO's text and the slow log's length. Hosted Redis often withholds them, which is not an error.
local info, slow = redis.pcall('INFO', 'memory', 'stats'), redis.pcall('SLOWLOG', 'LEN')
return {type(info) == 'string' and info or '', type(slow) == 'number' and slow or 0}
