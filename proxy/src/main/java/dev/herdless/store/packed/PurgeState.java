package dev.herdless.store.packed;

/**
 * What purges have done to an entry. A packed entry has it in the index, because a record never changes.
 *
 * @param reviewedPosition in the purge log, up to which the entry has been checked
 */
public record PurgeState(long freshUntilMillis, long reviewedPosition, boolean possiblyPurged) {
    /** For a record that no purge makes stale. */
    public static final PurgeState UNAFFECTED = new PurgeState(Long.MAX_VALUE, Long.MAX_VALUE, false);

    public static PurgeState staleFrom(long atMillis) {
        return new PurgeState(atMillis, 0, false);
    }

    /** The effects of both. */
    PurgeState and(PurgeState other) {
        return new PurgeState(
                Math.min(freshUntilMillis, other.freshUntilMillis),
                Math.max(reviewedPosition, other.reviewedPosition),
                possiblyPurged || other.possiblyPurged);
    }
}
