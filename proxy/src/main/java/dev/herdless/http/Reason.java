package dev.herdless.http;

import java.util.Locale;

/** Why an answer was not cached: the {@code detail} of {@code Cache-Status}. */
public enum Reason {
    /** The route has {@code mode: pass}. */
    PASS,
    SHADOW,
    /** An operator has set the route to pass for a while. */
    OVERRIDE,
    METHOD,
    METHOD_OVERRIDE,
    /** A GET or HEAD came with a body. */
    REQUEST_BODY,
    /** A query's body is above the limit for keys. */
    REQUEST_TOO_LARGE,
    /** Not surely one GraphQL query: a mutation, a subscription, a batch, or something unreadable. */
    NOT_A_QUERY,
    UPGRADE,
    /** {@code If-Match} and {@code If-Unmodified-Since} are for the origin to judge. */
    PRECONDITION,
    /** {@code Range} has another unit than bytes, which only the origin can apply. */
    RANGE,
    /** Origins differ in how they read the path, and the readings belong to different routes. */
    AMBIGUOUS_PATH,
    CREDENTIALS,
    /** The request's token or signed URL says that its time is over. */
    CREDENTIAL_EXPIRED,
    CLIENT_NO_STORE,
    SET_COOKIE,
    PRIVATE,
    NO_STORE,
    NO_CACHE,
    /** Neither the route nor the origin gave a lifetime. */
    NO_LIFETIME,
    /** Its lifetime was zero, or over when it came. */
    EXPIRED,
    STATUS,
    /** A redirect that may depend on what the key leaves out of the query, or that points at its own URL. */
    REDIRECT,
    /** The response tells a web server in front to send a file, as with {@code X-Accel-Redirect}. */
    INTERNAL_REDIRECT,
    VARY_STAR,
    TOO_LARGE,
    /** The body does not end, or has trailers. */
    STREAM,
    GRAPHQL_ERRORS,
    /** The stored body cannot be put into a coding that this client reads. */
    ENCODING,
    ORIGIN_ERROR,
    /** A purge, or another node's fetch, overtook this one. */
    PURGED,
    /** Too many bytes are being collected at once. */
    MEMORY,
    /** A strict route reuses nothing while Redis is unreachable. */
    REDIS_DOWN,
    /** A write on a strict route, whose invalidation Redis did not confirm. */
    INVALIDATION_UNCONFIRMED,
    /** Herdless answered by itself, with an error. */
    REFUSED;

    private final String token = name().toLowerCase(Locale.ROOT).replace('_', '-');

    public String token() {
        return token;
    }
}
