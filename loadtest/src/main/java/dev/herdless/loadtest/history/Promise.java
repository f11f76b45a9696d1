package dev.herdless.loadtest.history;

/** The guarantees that the checker tests. {@code docs/reliability.md} states them, under the same numbers. */
public enum Promise {
    ONE_FETCH("1. One fetch"),
    HOT_KEY("2. Nobody waits on a hot key, and nobody gets it stale"),
    OWN_RESPONSE("3. Nobody gets another's response, or an incomplete one"),
    FINAL_PURGE("4. A confirmed purge is final"),
    NO_OUTAGE("5. Redis is never the outage"),
    BOUNDED("6. Everything is bounded"),
    STRICT("A strict route never serves a version from before a write"),
    LIFETIME("No entry is served past its stale windows"),
    USABLE_ENTRY("No request fails while there is a usable entry"),
    SHORT_WAIT("7. No read waits for more than a few fetches"),
    PROMPT_BYTES("A waiter gets the head and the bytes as they come"),
    NO_NEEDLESS_ABORT("A response is aborted only if its body cannot be had"),
    HONEST_STATUS("Cache-Status never says stored for what is known not to be kept");

    private final String title;

    Promise(String title) {
        this.title = title;
    }

    public String title() {
        return title;
    }
}
