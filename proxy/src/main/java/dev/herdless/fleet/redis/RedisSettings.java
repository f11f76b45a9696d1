package dev.herdless.fleet.redis;

import java.time.Duration;

/** @param url may hold a password, so it is never logged as it is */
public record RedisSettings(String url, String prefix, Duration timeout, Duration lease) {}
