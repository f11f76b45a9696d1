#!lua flags=allow-oom
-- Gives the record's nonce, which is ARGV[1] if there was no record.
local nonce = nonce_or(ARGV[1])
outlive(0)
return nonce
