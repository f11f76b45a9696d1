package dev.herdless.budget;

import dev.herdless.http.Problem;

/** What the node gave up for lack of memory. Each is counted in the metrics. */
public enum Refusal {
    /** A request that bypasses the cache got a 503. */
    PASS,
    /** A QUERY or cached POST got a 503 before its body was read. */
    QUERY,
    /** A request that would have waited for a fetch got a stale entry or a 503, or a refresh was put off. */
    MISS,
    /** A response was sent on but not kept. */
    BODY,
    /** A stored body was not compressed or decompressed. */
    RECODING,
    /** A new connection was closed. */
    CONNECTION,
    /** A client that had stopped reading its response was dropped. */
    STALLED_READER,
    /** A client that had stopped sending its request was dropped. */
    STALLED_SENDER;

    /** The response to a request that is refused. */
    public static final Problem PROBLEM = new Problem(
                    Problem.Cause.PROXY_INTERNAL_RESPONSE, "Too many requests and responses are in progress.")
            .retryAfter(1);
}
