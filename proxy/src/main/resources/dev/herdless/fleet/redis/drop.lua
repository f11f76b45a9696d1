#!lua flags=allow-oom
-- Deletes one envelope, pinned or not.
drop(KEYS[2])
return 1
