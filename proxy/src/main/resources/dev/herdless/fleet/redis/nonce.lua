#!lua flags=allow-oom
-- Returns the record's nonce. If there is no record, it makes one with ARGV[1].
local nonce = nonce_or(ARGV[1])
keep_record_for(0)
return nonce
