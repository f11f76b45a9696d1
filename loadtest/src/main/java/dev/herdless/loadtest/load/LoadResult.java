package dev.herdless.loadtest.load;

import java.util.Map;
import java.util.TreeMap;

/** The outcome of a load. Each request is counted once, as succeeded or failed. Any thread may read it. */
public final class LoadResult {
    private final Samples latencyNanos = new Samples();
    private final Samples lagNanos = new Samples();
    private final Map<String, Long> failuresByCause = new TreeMap<>();

    /** The latencies of the correct responses, counted from when each request was due. */
    public Samples latencyNanos() {
        return latencyNanos;
    }

    /** How late the generator sent each request. This is included in the latency, but is not the server's fault. */
    public Samples lagNanos() {
        return lagNanos;
    }

    public long succeeded() {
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
