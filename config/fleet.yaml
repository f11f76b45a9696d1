# yaml-language-server: $schema=herdless.schema.json
# Several nodes behind a load balancer, each with this same file. They share entries through Redis, and only one of
# them fetches a key at a time.
listen: 0.0.0.0:8080
access_log: stdout
# The load balancer, whose X-Forwarded-For and X-Forwarded-Proto are trusted.
trusted_proxies: [10.0.0.0/8]

admin:
  # Probes and Prometheus need no token. On a non-loopback address, every other endpoint does.
  listen: 0.0.0.0:9180
  token: ${HERDLESS_ADMIN_TOKEN:-}

redis:
  url: ${REDIS_URL:-redis://localhost:6379}
  # Fleets with different prefixes share nothing.
  prefix: shop

origins:
  catalog:
    servers: [http://localhost:3001, http://localhost:3002]
    timeout: 10s
    # The limit for the whole fleet. Further requests are queued.
    max_concurrency: 200
    health_check: {path: /health, every: 5s}
  website:
    servers: [http://localhost:3000]

origin: website

# Top-level keys that start with x- are ignored, so they can hold anchors.
x-catalog: &catalog
  origin: catalog
  ttl: 1m

routes:
  - <<: *catalog
    path: /products/**
  - <<: *catalog
    path: /categories/**
    ttl: 10m
