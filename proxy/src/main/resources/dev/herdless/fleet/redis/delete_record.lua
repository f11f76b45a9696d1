#!lua flags=allow-oom
-- Deletes the record, which voids every envelope and lease under its nonce. They expire by themselves, unless pinned.
for entry, vary in pairs(pins()) do
  drop(entry)
  redis.call('UNLINK', vary)
end
return redis.call('UNLINK', record)
