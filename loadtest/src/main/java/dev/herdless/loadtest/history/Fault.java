package dev.herdless.loadtest.history;

/**
 * A period in which a node or Redis was made to fail.
 *
 * @param node the node that is affected, or {@link #ALL_NODES}
 */
public record Fault(Kind kind, int node, long fromNanos, long untilNanos) {
    public static final int ALL_NODES = -1;

    public enum Kind {
        /** The nodes' JVMs have only just started, and are slow. */
        NODES_COLD,
        NODE_KILLED,
        NODE_PAUSED,
        /** Commands, replies or messages are late or lost. */
        REDIS_SILENT,
        /** Redis refuses envelopes, or evicts them. */
        REDIS_FULL,
        REDIS_FLUSHED,
        /** Redis failed over to a replica that lags behind. */
        REDIS_FAILED_OVER;

        boolean isOfRedis() {
            return this != NODES_COLD && this != NODE_KILLED && this != NODE_PAUSED;
        }

        /** Whether Redis lost data. Entries from before such a fault are not served stale. */
        boolean isReset() {
            return this == REDIS_FLUSHED || this == REDIS_FAILED_OVER;
        }
    }

    @Override
    public String toString() {
        return kind + (node == ALL_NODES ? "" : " for node " + node);
    }
}
