package dev.herdless.loadtest.load;

import java.util.Map;
import java.util.TreeMap;

/** What became of a load's requests: each is counted once, as answered or as failed. Any thread may read it. */
public final class LoadResult {
    private final Samples latencyNanos = new Samples();
    private final Samples lagNanos = new Samples();
    private final Map<String, Long> failuresByCause = new TreeMap<>();

    /** Of the right answers, counted from when each request was due. */
    public Samples latencyNanos() {
        return latencyNanos;
    }

    /** How late the generator itself was for each request. It is part of the latency, and not the server's doing. */
    public Samples lagNanos() {
        return lagNanos;
    }

    public long answered() {
        return latencyNanos.count();
    }

    public synchronized long failed() {
        return failuresByCause.values().stream().mapToLong(Long::longValue).sum();
    }

    public synchronized String failures() {
        return failuresByCause.toString();
    }

    synchronized void fail(String cause, long requests) {
        failuresByCause.merge(cause, requests, Long::sum);
    }
}
