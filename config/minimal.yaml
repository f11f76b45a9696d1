# yaml-language-server: $schema=herdless.schema.json
# One node in front of one API. The same as: herdless run --origin http://localhost:3000 --ttl 30s
origin: http://localhost:3000

defaults:
  # The lifetime of a response if the origin gives none, and a cap if it does.
  ttl: 30s
