package dev.herdless.server;

/** Counts the seconds for which a client has been waited for, without a sign of progress. */
final class Wait {
    private Patience waitingFor = Patience.HEAD;
    private int waitedSeconds;
    private boolean progressed;
    private long unsentAtLastTick;

    void progressed() {
        progressed = true;
    }

    /** Called once a second. Whether the client has used up the patience for what is awaited now. */
    boolean tick(Patience now, long unsentBytes) {
        boolean moved = progressed || (now == Patience.DOWNLOAD && unsentBytes != unsentAtLastTick);
        waitedSeconds = now != waitingFor || moved ? 0 : waitedSeconds + 1;
        waitingFor = now;
        unsentAtLastTick = unsentBytes;
        progressed = false;
        return waitedSeconds >= now.seconds;
    }

    /** Whether a whole second has passed with no progress. */
    boolean isStalled() {
        return waitedSeconds > 0 && !progressed;
    }
}
