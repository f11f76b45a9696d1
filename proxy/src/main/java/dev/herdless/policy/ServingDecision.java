package dev.herdless.policy;

/** What to do with a stored copy for one request. */
public enum ServingDecision {
    SERVE,
    /** Answer with it at once, and fetch its successor in the background. */
    SERVE_AND_REFRESH,
    /** It is too old to serve, unless the origin fails. */
    FETCH,
    /** It would do, but the client's own directives ask for a newer one. */
    FETCH_FOR_CLIENT;

    public boolean serves() {
        return this == SERVE || this == SERVE_AND_REFRESH;
    }
}
