# yaml-language-server: $schema=herdless.schema.json
# Try Herdless on real traffic without caching anything. The dashboard then shows what caching would have saved,
# and whether one URL gave different clients different responses.
origin: http://localhost:3000

defaults:
  mode: shadow
  ttl: 30s
