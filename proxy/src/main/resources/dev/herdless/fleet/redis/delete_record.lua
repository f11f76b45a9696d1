#!lua flags=allow-oom
-- Deletes the record, which invalidates every envelope and lease under its nonce. Those expire by themselves, so only
-- pinned envelopes are deleted here.
for entry, vary in pairs(pins()) do
  drop(entry)
  redis.call('UNLINK', vary)
end
return redis.call('UNLINK', record)
