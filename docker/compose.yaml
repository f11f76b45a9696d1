# Three nodes behind a round-robin load balancer, sharing one Redis, in front of a sample origin that takes 320 ms.
#
#   export HERDLESS_ADMIN_TOKEN=$(openssl rand -hex 16)
#   docker compose -f docker/compose.yaml up --build
#   curl -i http://localhost:8080/products/7
#
# The dashboard is at http://localhost:9180/ and asks for the token. Without a token the fleet still serves,
# but the dashboard and the admin API are disabled.
name: herdless

x-node: &node
  build: ..
  environment:
    HERDLESS_ORIGIN: http://origin:3000
    HERDLESS_TTL: 10s
    HERDLESS_REDIS: redis://redis:6379
    HERDLESS_ADMIN_LISTEN: 0.0.0.0:9180
    HERDLESS_ADMIN_TOKEN: ${HERDLESS_ADMIN_TOKEN:-}
  mem_limit: 512m
  stop_grace_period: 30s
  depends_on: [origin, redis]

services:
  balancer:
    image: haproxy:lts-alpine
    volumes: [./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
    ports: [127.0.0.1:8080:8080]
    depends_on: [node1, node2, node3]

  node1:
    <<: *node
    ports: [127.0.0.1:9180:9180]
  node2: *node
  node3: *node

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]

  origin:
    # The sample origin is not in the final image, so this runs it from the build stage.
    build: {context: .., target: build}
    command: [java, -jar, loadtest/target/loadtest.jar, origin, --listen, "0.0.0.0:3000", --delay, 320ms]
    user: nobody
