package dev.herdless.policy;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A route's settings for how long answers live. A null is a setting that the user did not give. */
public record LifetimeSettings(
        @Nullable Duration ttl,
        double beta,
        @Nullable Duration staleWhileRevalidate,
        @Nullable Duration staleIfError,
        Duration negativeTtl,
        boolean ignoreOriginCacheControl,
        boolean honorClientCacheControl) {
    /** Where {@code ttl} set the lifetime and nobody gave a window. The first is at most the lifetime. */
    public static final Duration DEFAULT_STALE_WHILE_REVALIDATE = Duration.ofMinutes(1);

    public static final Duration DEFAULT_STALE_IF_ERROR = Duration.ofMinutes(10);
}
