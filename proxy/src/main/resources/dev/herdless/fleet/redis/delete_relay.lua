#!lua flags=allow-oom
-- Deletes a relay, so that its followers need not wait for it to expire.
delete_relay(KEYS[2], ARGV[1])
return 1
