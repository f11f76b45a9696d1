# The settings with which release 0.1.0 wrote redis.txt. Nothing listens at the origin's address.
origin: shop
origins:
  shop: {servers: ['http://127.0.0.1:9']}
defaults:
  ttl: 1h
  ignore_cookies: [_ga]
  key: {ignore_query: [utm_*]}
routes:
  - {path: /passed/**, name: passed}
