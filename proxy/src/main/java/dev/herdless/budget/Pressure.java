package dev.herdless.budget;

/** How full the {@link BufferBudget} is, and so what the node does about it. Each level includes those before it. */
public enum Pressure {
    NONE(0),
    /** The node stops reading ahead of slow peers. */
    THROTTLING(50),
    /** New work is refused, except for small fills, and a few small requests at a time that bypass the cache. */
    REFUSING(70),
    /** Small fills, too, are limited to a few at a time. */
    HITS_ONLY(85),
    /** Any client that is not making progress may be dropped. */
    EXHAUSTED(100);

    private static final Pressure[] LEVELS = values();

    private final int fromPercent;

    Pressure(int fromPercent) {
        this.fromPercent = fromPercent;
    }

    static Pressure of(long usedBytes, long limitBytes) {
        int level = 0;
        while (level + 1 < LEVELS.length && usedBytes >= LEVELS[level + 1].fromBytes(limitBytes)) {
            level++;
        }
        return LEVELS[level];
    }

    public boolean isAtLeast(Pressure other) {
        return compareTo(other) >= 0;
    }

    long fromBytes(long limitBytes) {
        return limitBytes * fromPercent / 100;
    }
}
