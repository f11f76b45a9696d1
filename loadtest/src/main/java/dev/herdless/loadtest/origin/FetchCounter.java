package dev.herdless.loadtest.origin;

/** Counts the requests that reach the origin under one prefix. The origin's thread writes, any thread reads. */
public final class FetchCounter {
    private final String prefix;
    private long total;
    private int inProgress;
    private int mostAtOnce;

    FetchCounter(String prefix) {
        this.prefix = prefix;
    }

    public synchronized long total() {
        return total;
    }

    public synchronized int mostAtOnce() {
        return mostAtOnce;
    }

    synchronized void began(String target) {
        if (target.startsWith(prefix)) {
            total++;
            mostAtOnce = Math.max(mostAtOnce, ++inProgress);
        }
    }

    synchronized void ended(String target) {
        if (target.startsWith(prefix)) {
            inProgress--;
        }
    }
}
