package dev.herdless.loadtest.history;

import java.util.Set;

/**
 * A page got a new version, and a purge or a write began to invalidate the older ones.
 *
 * @param endedNanos when the purge's receipt or the write's response arrived, or the request failed
 * @param bound the nodes that must not serve an older version to a read that begins after {@code endedNanos}
 */
public record Change(Page page, Kind kind, long version, long beganNanos, long endedNanos, Nodes bound) {
    public enum Kind {
        PURGE,
        SOFT_PURGE,
        WRITE
    }

    /**
     * A set of nodes: those in {@code some}, and every node numbered {@code allFrom} or higher, which started later.
     */
    public record Nodes(Set<Integer> some, int allFrom) {
        public static final Nodes ALL = new Nodes(Set.of(), 0);
        public static final Nodes NONE = new Nodes(Set.of(), Integer.MAX_VALUE);

        public static Nodes only(int node) {
            return new Nodes(Set.of(node), Integer.MAX_VALUE);
        }

        boolean contains(int node) {
            return node >= allFrom || some.contains(node);
        }

        @Override
        public String toString() {
            return some.stream().sorted().toList() + (allFrom == Integer.MAX_VALUE ? "" : " and from " + allFrom);
        }
    }

    @Override
    public String toString() {
        return kind + " of " + page + " below v" + version;
    }
}
