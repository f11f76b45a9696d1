package dev.herdless.fleet.redis;

import dev.herdless.fleet.redis.client.RedisUrl;
import java.time.Duration;

/** @param url may hold a password, so it is never logged as it is */
public record RedisSettings(String url, String prefix, Duration timeout, Duration lease) {
    /** @throws IllegalArgumentException whose message says what is wrong, and never quotes a password */
    public static void check(String url) {
        RedisUrl.parse(url).requireFiles();
    }

    /** The URL with its passwords hidden. */
    public String displayUrl() {
        return RedisUrl.parse(url).display();
    }

    @Override
    public String toString() {
        return displayUrl();
    }
}
