package dev.herdless.loadtest.history;

/** As {@code docs/reliability.md} states them. */
public enum Promise {
    ONE_FETCH("1. One fetch"),
    HOT_KEY("2. Nobody waits on a hot key, and nobody gets it stale"),
    OWN_RESPONSE("3. Nobody gets an answer that is not theirs, or not whole"),
    FINAL_PURGE("4. A confirmed purge is final"),
    NO_OUTAGE("5. Redis is never the outage"),
    BOUNDED("6. Everything is bounded"),
    STRICT("A strict route never goes back behind a write"),
    LIFETIME("No copy is served past its windows"),
    USABLE_ENTRY("No request fails while there is a usable copy"),
    SHORT_WAIT("7. No read waits for more than a few fetches");

    private final String title;

    Promise(String title) {
        this.title = title;
    }

    public String title() {
        return title;
    }
}
