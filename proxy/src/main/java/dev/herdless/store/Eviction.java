package dev.herdless.store;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Chooses what leaves a full memory tier, after S3-FIFO (Yang, Zhang, Qiu, Yue and Rashmi, SOSP 2023). Guarded by the
 * memory tier's lock.
 *
 * <pre>
 * new → probation ─ used there, or lately dropped → main ─ used since its last turn → round again
 *           └────── else dropped, and remembered      └─── else dropped
 * </pre>
 *
 * <p>A hit only counts itself in its entry. A policy that reorders on hits, as Caffeine's does, writes references into
 * old objects, and with a million entries the collector then spends a third of the time on finding them.
 */
final class Eviction {
    /** What a probation this short drops dies in the young generation, and so costs the collector next to nothing. */
    private static final long SHORTEST_PROBATION_BYTES = 2L * 1024 * 1024;

    private static final int LONGEST_PROBATION_PERCENT = 15;

    /** Probation grows while the longest would have made a hit of more than one in this many of the keys it drops. */
    private static final int DROPS_PER_REGRET = 16;

    /** When every entry is in use, the search for one that is not must still be short: it holds the lock. */
    private static final int MOST_TURNS = 1024;

    private final Line probation = new Line();
    private final Line main = new Line();
    private final GhostQueue dropped = new GhostQueue();
    private final long longestProbationBytes;
    private long probationBytes;

    /** Entries, oldest first, linked through themselves so that any of them can leave at once. */
    static final class Line {
        private @Nullable StoreItem oldest;
        private @Nullable StoreItem newest;
        private long bytes;
        private int count;

        private void add(StoreItem entry) {
            entry.line = this;
            link(newest, entry);
            link(entry, null);
            bytes += entry.countedBytes;
            count++;
        }

        private void remove(StoreItem entry) {
            link(entry.older, entry.newer);
            entry.line = null;
            entry.older = null;
            entry.newer = null;
            bytes -= entry.countedBytes;
            count--;
        }

        private void link(@Nullable StoreItem older, @Nullable StoreItem newer) {
            if (older == null) {
                oldest = newer;
            } else {
                older.newer = newer;
            }
            if (newer == null) {
                newest = older;
            } else {
                newer.older = older;
            }
        }
    }

    Eviction(long maxBytes) {
        longestProbationBytes = maxBytes * LONGEST_PROBATION_PERCENT / 100;
        resizeProbation(0);
    }

    long bytes() {
        return probation.bytes + main.bytes;
    }

    /** @param replaced the entry that had its key, whose standing it inherits. It has not been removed yet */
    void add(StoreItem entry, @Nullable StoreItem replaced) {
        if (replaced != null) {
            entry.uses = replaced.uses;
            (replaced.line == probation ? probation : main).add(entry);
            return;
        }
        long bytesAgo = dropped.recall(entry.key().hashCode());
        if (bytesAgo < longestProbationBytes) {
            resizeProbation(probationBytes + entry.countedBytes);
        }
        (bytesAgo == GhostQueue.FORGOTTEN ? probation : main).add(entry);
    }

    void remove(StoreItem entry) {
        if (entry.line != null) {
            entry.line.remove(entry);
        }
    }

    void grow(StoreItem entry, int moreBytes) {
        entry.countedBytes += moreBytes;
        if (entry.line != null) {
            entry.line.bytes += moreBytes;
        }
    }

    /** The next entry to leave, which the caller removes; null once the rest fit in the room. */
    @Nullable
    StoreItem victim(long roomBytes) {
        int turns = MOST_TURNS;
        while (bytes() > roomBytes || isCrowded()) {
            boolean onProbation = isCrowded() || main.oldest == null;
            StoreItem next = requireNonNull(onProbation ? probation.oldest : main.oldest);
            if (bytes() > roomBytes && (next.uses == 0 || turns-- <= 0)) {
                if (onProbation) {
                    dropped.note(next.key().hashCode(), next.countedBytes, count());
                    resizeProbation(probationBytes - next.countedBytes / DROPS_PER_REGRET);
                }
                return next;
            }
            remove(next);
            next.uses = (byte) Math.max(0, next.uses - 1);
            main.add(next);
        }
        return null;
    }

    private int count() {
        return probation.count + main.count;
    }

    /** The newest copy has its chance however large it is, and so have the variants that were noted just before it. */
    private boolean isCrowded() {
        return probation.bytes > probationBytes && probation.count > 2;
    }

    private void resizeProbation(long bytes) {
        probationBytes = Math.min(longestProbationBytes, Math.max(SHORTEST_PROBATION_BYTES, bytes));
    }
}
