package dev.herdless.server.connection;

/** Counts the seconds for which a client has been waited for, without a sign of progress. */
public final class TimeoutCounter {
    private ClientTimeout waitingFor = ClientTimeout.HEAD;
    private int waitedSeconds;
    private boolean progressed;
    private long unsentAtLastTick;

    public void progressed() {
        progressed = true;
    }

    /** Called once a second. Whether the client has used up the patience for what is awaited now. */
    public boolean tick(ClientTimeout now, long unsentBytes) {
        boolean moved = progressed || (now == ClientTimeout.DOWNLOAD && unsentBytes != unsentAtLastTick);
        waitedSeconds = now != waitingFor || moved ? 0 : waitedSeconds + 1;
        waitingFor = now;
        unsentAtLastTick = unsentBytes;
        progressed = false;
        return waitedSeconds >= now.seconds;
    }

    /** Whether a whole second has passed with no progress. */
    public boolean isStalled() {
        return waitedSeconds > 0 && !progressed;
    }
}
