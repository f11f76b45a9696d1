package dev.herdless.config;

import dev.herdless.policy.Globs;
import dev.herdless.policy.LifetimeSettings;
import dev.herdless.policy.PathPattern;
import dev.herdless.policy.Route;
import dev.herdless.policy.Route.CachePost;
import dev.herdless.policy.Route.Consistency;
import dev.herdless.policy.Route.Mode;
import dev.herdless.policy.SharingSettings;
import dev.herdless.policy.SharingSettings.Credentials;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings that a route and {@code defaults} have in common. What a route only inherits contradicts nothing. */
final class RouteReader {
    private static final Duration STRICT_MAX_WAIT = Duration.ofSeconds(3);
    private static final int DEFAULT_MAX_BODY_BYTES = 16 << 20;

    private final Section route;
    private final Section key;

    /** @param key the route's {@code key} section */
    RouteReader(Section route, Section key) {
        this.route = route;
        this.key = key;
    }

    Route read(String name, PathPattern path, @Nullable String host, Route.Source origin) {
        Mode mode = route.get("mode", Scalars.choice(Mode.class), Mode.CACHE);
        Consistency consistency = route.get("consistency", Scalars.choice(Consistency.class), Consistency.EVENTUAL);
        boolean strict = consistency == Consistency.STRICT;
        return Route.of(
                name,
                path,
                host,
                origin,
                mode,
                lifetimes(strict),
                sharing(),
                consistency,
                route.get("max_wait", Units::positiveDuration, strict ? STRICT_MAX_WAIT : origin.timeout()),
                route.get("cache_post", Scalars.choice(CachePost.class), CachePost.OFF),
                route.get("compress", Scalars::bool, true),
                route.get("max_body", RouteReader::maxBody, DEFAULT_MAX_BODY_BYTES));
    }

    private LifetimeSettings lifetimes(boolean strict) {
        double beta = route.get("beta", Scalars::factor, 1.0);
        if (strict && beta > 0) {
            rejectOnStrictRoute("beta", "never refreshes early");
        }
        return new LifetimeSettings(
                route.optional("ttl", Units::duration),
                strict ? 0 : beta,
                staleWindow("stale_while_revalidate", strict),
                staleWindow("stale_if_error", strict),
                route.get("negative_ttl", Units::duration, Duration.ofSeconds(1)),
                route.get("ignore_origin_cache_control", Scalars::bool, false),
                route.get("honor_client_cache_control", Scalars::bool, false));
    }

    private @Nullable Duration staleWindow(String name, boolean strict) {
        Duration window = route.optional(name, Units::duration);
        if (strict && window != null && !window.isZero()) {
            rejectOnStrictRoute(name, "never serves a stale copy");
        }
        return strict ? Duration.ZERO : window;
    }

    private void rejectOnStrictRoute(String name, String reason) {
        if (route.owns(name)) {
            route.reject(name, "contradicts `consistency: strict`, which " + reason + "; remove one of the two");
        }
    }

    private SharingSettings sharing() {
        List<String> keyHeaders = key.list("headers", RouteReader::exactHeaderName);
        Globs ignoreHeaders = new Globs(key.list("ignore_headers", Scalars::headerName));
        if (key.owns("headers") && key.owns("ignore_headers")) {
            keyHeaders.stream()
                    .filter(ignoreHeaders.patterns()::contains)
                    .findFirst()
                    .ifPresent(both -> key.reject("ignore_headers", both + " is in headers too; remove it from one"));
        }
        return new SharingSettings(
                route.get("credentials", Scalars.choice(Credentials.class), Credentials.BYPASS),
                route.list("credential_headers", RouteReader::exactHeaderName),
                new Globs(route.list("ignore_cookies", String::valueOf)),
                route.get("drop_set_cookie", Scalars::bool, false),
                new Globs(key.list("ignore_query", String::valueOf)),
                key.get("sort_query", Scalars::bool, false),
                keyHeaders,
                ignoreHeaders);
    }

    /** A star taken as a letter would leave the headers it was meant for unnoticed, and their answers shared. */
    private static String exactHeaderName(String text) {
        if (text.contains("*")) {
            throw Scalars.refusal(text, "has a *, which works only in the ignore lists; name each header");
        }
        return Scalars.headerName(text);
    }

    private static int maxBody(String text) {
        long bytes = Units.size(text);
        if (bytes == 0 || bytes > Route.BODY_LIMIT_BYTES) {
            throw Scalars.refusal(text, "is not a size from 1B to " + Units.formatSize(Route.BODY_LIMIT_BYTES));
        }
        return (int) bytes;
    }
}
