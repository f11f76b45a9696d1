package dev.herdless.loadtest.history;

/** @param node that it strikes; {@link #ALL_NODES} if it strikes them all */
public record Fault(Kind kind, int node, long fromNanos, long untilNanos) {
    public static final int ALL_NODES = -1;

    public enum Kind {
        /** Their JVMs have only just started. */
        NODES_COLD,
        NODE_KILLED,
        NODE_PAUSED,
        /** Commands, replies or messages are late or lost. */
        REDIS_SILENT,
        /** It refuses envelopes, or evicts. */
        REDIS_FULL,
        REDIS_FLUSHED,
        /** To a replica that lags. */
        REDIS_FAILED_OVER;

        boolean isOfRedis() {
            return this != NODES_COLD && this != NODE_KILLED && this != NODE_PAUSED;
        }

        /** After it, no copy from before is served stale. */
        boolean isReset() {
            return this == REDIS_FLUSHED || this == REDIS_FAILED_OVER;
        }
    }

    @Override
    public String toString() {
        return kind + (node == ALL_NODES ? "" : " for node " + node);
    }
}
