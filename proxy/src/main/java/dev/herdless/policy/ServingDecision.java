package dev.herdless.policy;

/** What to do with a stored entry for one request. */
public enum ServingDecision {
    SERVE,
    /** Serve it at once, and refresh it in the background. */
    SERVE_AND_REFRESH,
    /** It is too old to serve, unless the origin fails. */
    FETCH,
    /** The client's own {@code Cache-Control} asks for a newer response. */
    FETCH_FOR_CLIENT;

    public boolean serves() {
        return this == SERVE || this == SERVE_AND_REFRESH;
    }
}
