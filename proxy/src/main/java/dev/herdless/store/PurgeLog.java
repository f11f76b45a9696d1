package dev.herdless.store;

import dev.herdless.policy.Freshness;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The purges by tag, prefix or all that this node has applied, each at a position. Such a purge touches no entry: a
 * copy is held against the log when it is next used, which costs one comparison unless a purge has come since.
 *
 * <p>One thread at a time appends, under the memory tier's lock. Any thread reads, without one.
 */
final class PurgeLog {
    /** Beyond these the oldest purges are forgotten, and copies not reviewed since then are void. */
    private static final int MAX_NAMES = 65_536;

    private static final int MAX_TAG_CHARACTERS = 2 * 1024 * 1024;
    private static final Object ALL = new Object();

    /** Of one name's soft purges. The oldest then stands for those that are dropped, which errs toward stale. */
    private static final int MAX_SOFT_PURGES = 8;

    /** What the purges that match something come to. Position 0 means none. */
    record Mark(long hardPosition, long softPosition, long softAtMillis) {
        static final Mark NONE = new Mark(0, 0, Long.MAX_VALUE);

        boolean isAfter(long position) {
            return hardPosition > position || softPosition > position;
        }
    }

    /**
     * The purges of one name. A copy turns stale at the first soft purge after its fetch, and a later one must not open
     * its stale windows again. So each is kept, the oldest first, back to the last hard purge.
     */
    private record History(long hardPosition, List<Mark> soft) {
        static final History NONE = new History(0, List.of());

        long latestPosition() {
            return soft.isEmpty() ? hardPosition : soft.get(soft.size() - 1).softPosition;
        }

        History withSoft(long position, long atMillis) {
            List<Mark> more = new ArrayList<>(soft);
            more.add(new Mark(0, position, atMillis));
            if (more.size() > MAX_SOFT_PURGES) {
                more.set(0, both(more.remove(0), more.get(0)));
            }
            return new History(hardPosition, List.copyOf(more));
        }
    }

    private record Appended(Object name, long position) {}

    /** By tag, {@link Purge.Prefix} or {@link #ALL}. */
    private final Map<Object, History> histories = new ConcurrentHashMap<>();

    private final Map<Integer, Long> latestByPrefixLength = new ConcurrentHashMap<>();
    private final Queue<Appended> oldestFirst = new ArrayDeque<>();
    private int tagCharacters;

    private volatile long position;
    private volatile long latestBroadPosition;
    private volatile long forgottenPosition;
    private volatile long gapPosition;

    /** Counts every purge, those by URL too. */
    long position() {
        return position;
    }

    long append(Purge purge, long atMillis) {
        long next = position + 1;
        if (purge.isBroad()) {
            purge.tags().forEach(tag -> mark(tag, purge.soft(), next, atMillis));
            for (Purge.Prefix prefix : purge.prefixes()) {
                mark(prefix, purge.soft(), next, atMillis);
                latestByPrefixLength.put(prefix.length(), next);
            }
            if (purge.all()) {
                mark(ALL, purge.soft(), next, atMillis);
            }
            forgetOldest();
            latestBroadPosition = next;
        }
        position = next;
        return next;
    }

    long appendGap() {
        long next = position + 1;
        gapPosition = next;
        latestBroadPosition = next;
        position = next;
        return next;
    }

    /** Brings the copy up to date with the log. False if it is void. */
    boolean review(CacheEntry copy) {
        long latest = latestBroadPosition;
        long reviewed = copy.reviewedPosition();
        if (reviewed >= latest) {
            return true;
        }
        Mark mark = since(reviewed, copy.key().resource(), copy.envelope().tags());
        if (mark.hardPosition > reviewed) {
            return false;
        }
        if (mark.softPosition > reviewed) {
            copy.amend(freshness -> freshness.staleFrom(mark.softAtMillis));
        }
        if (gapPosition > reviewed) {
            copy.amend(Freshness::asPossiblyPurged);
        }
        copy.reviewedUpTo(latest);
        return true;
    }

    /** The purges after a position that match. What has been forgotten is taken to match. */
    Mark since(long after, String resource, List<String> tags) {
        if (after >= latestBroadPosition) {
            return Mark.NONE;
        }
        Mark found = including(Mark.NONE, ALL, after);
        for (String tag : tags) {
            found = including(found, tag, after);
        }
        for (var length : latestByPrefixLength.entrySet()) {
            if (length.getValue() > after && length.getKey() <= resource.length()) {
                found = including(found, Purge.Prefix.of(resource.substring(0, length.getKey())), after);
            }
        }
        // Read last: a history is removed only after this has moved past it.
        long forgotten = forgottenPosition;
        return forgotten > after ? new Mark(forgotten, 0, Long.MAX_VALUE) : found;
    }

    private Mark including(Mark found, Object name, long after) {
        History history = histories.getOrDefault(name, History.NONE);
        if (history.latestPosition() <= after) {
            return found;
        }
        Mark all = both(found, new Mark(history.hardPosition, 0, Long.MAX_VALUE));
        for (Mark soft : history.soft) {
            all = soft.isAfter(after) ? both(all, soft) : all;
        }
        return all;
    }

    private static Mark both(Mark one, Mark other) {
        return new Mark(
                Math.max(one.hardPosition, other.hardPosition),
                Math.max(one.softPosition, other.softPosition),
                Math.min(one.softAtMillis, other.softAtMillis));
    }

    private void mark(Object name, boolean soft, long at, long atMillis) {
        histories.put(
                name,
                soft ? histories.getOrDefault(name, History.NONE).withSoft(at, atMillis) : new History(at, List.of()));
        oldestFirst.add(new Appended(name, at));
        tagCharacters += characters(name);
    }

    private void forgetOldest() {
        while (oldestFirst.size() > MAX_NAMES || tagCharacters > MAX_TAG_CHARACTERS) {
            Appended oldest = oldestFirst.remove();
            tagCharacters -= characters(oldest.name);
            if (histories.getOrDefault(oldest.name, History.NONE).latestPosition() == oldest.position) {
                forgottenPosition = oldest.position;
                histories.remove(oldest.name);
            }
        }
    }

    private static int characters(Object name) {
        return name instanceof String tag ? tag.length() : 0;
    }
}
