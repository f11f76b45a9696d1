#!lua flags=allow-oom
-- Gives 1 to the first node that asks. A plain SET would be refused by a full Redis.
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0
