package dev.herdless.fleet.redis;

import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * Translates between the numbers of the broad stream's entries, which all nodes share, and the positions at which this
 * node's member applied them. Both directions err toward the older, which at worst voids a good envelope.
 */
public final class Positions {
    private final int capacity;
    private final NavigableMap<Long, Long> byNumber = new TreeMap<>();
    private final NavigableMap<Long, Long> byPosition = new TreeMap<>();
    private final NavigableMap<Long, Long> early = new TreeMap<>();
    private long trustedFrom = Long.MAX_VALUE;

    public Positions(int capacity) {
        this.capacity = capacity;
    }

    /** The entries up to this number are lost, and all that follow will be applied after this position. */
    public void restart(long number, long position) {
        byNumber.clear();
        byPosition.clear();
        early.clear();
        trustFrom(position);
        applied(number, position);
    }

    /** Purges were missed before this position. */
    void trustFrom(long position) {
        trustedFrom = position;
    }

    /** Before the entries that precede it. It will be applied again in its turn. */
    public void appliedEarly(long number, long position) {
        early.put(number, position);
    }

    public void applied(long number, long position) {
        early.headMap(number, true).clear();
        byNumber.put(number, position);
        byPosition.put(position, number);
        if (byNumber.size() > capacity) {
            Map.Entry<Long, Long> oldest = byNumber.pollFirstEntry();
            byPosition.remove(oldest.getValue(), oldest.getKey());
        }
    }

    /** The last entry applied at or before this position; empty if a gap came after it. */
    public OptionalLong toNumber(long position) {
        Map.Entry<Long, Long> last = byPosition.floorEntry(position);
        return last == null || position < trustedFrom ? OptionalLong.empty() : OptionalLong.of(last.getValue());
    }

    /**
     * The latest position that lies before every entry after this number; empty if some of those are unknown.
     *
     * @param askedAt the member's position when Redis was asked: a purge by URL since then may have come too late for
     *     the answer
     */
    public OptionalLong toPosition(long number, long askedAt) {
        Map.Entry<Long, Long> next = byNumber.higherEntry(number);
        long position = next == null ? askedAt : Math.min(askedAt, next.getValue() - 1);
        for (long outOfTurn : early.tailMap(number, false).values()) {
            position = Math.min(position, outOfTurn - 1);
        }
        return byNumber.floorKey(number) == null || position < trustedFrom
                ? OptionalLong.empty()
                : OptionalLong.of(position);
    }
}
