#!lua flags=allow-oom
-- Returns 1 to the first node that asks. It is a script because a full Redis would refuse a plain SET.
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0
