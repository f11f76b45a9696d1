package dev.herdless.server.connection;

/** Counts the seconds that a connection or stream has waited for its client without progress. */
public final class TimeoutCounter {
    private ClientTimeout counting = ClientTimeout.HEAD;
    private int waitedSeconds;
    private boolean progressed;
    private long bytesAtLastTick;

    public void recordProgress() {
        progressed = true;
    }

    /**
     * Counts one second, and returns whether the timeout has expired. The count restarts after progress, and when a
     * different timeout applies than at the last tick.
     *
     * @param downloadBytes any byte count that changes when the client reads, which is progress in a download
     */
    public boolean tick(ClientTimeout timeout, long downloadBytes) {
        boolean anyProgress = progressed || (timeout == ClientTimeout.DOWNLOAD && downloadBytes != bytesAtLastTick);
        waitedSeconds = timeout != counting || anyProgress ? 0 : waitedSeconds + 1;
        counting = timeout;
        bytesAtLastTick = downloadBytes;
        progressed = false;
        return waitedSeconds >= timeout.seconds;
    }

    /** For how long this timeout has been running without progress, in whole seconds. */
    public long stalledMillis(ClientTimeout timeout) {
        return timeout == counting && !progressed ? waitedSeconds * 1000L : 0;
    }

    /** Whether a whole second has passed with no progress. */
    public boolean isStalled() {
        return waitedSeconds > 0 && !progressed;
    }
}
