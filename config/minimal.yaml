# yaml-language-server: $schema=herdless.schema.json
# One node in front of one API. The same as: herdless run --origin http://localhost:3000 --ttl 30s
origin: http://localhost:3000

defaults:
  # For answers that state no lifetime of their own, and a cap on those that do.
  ttl: 30s
