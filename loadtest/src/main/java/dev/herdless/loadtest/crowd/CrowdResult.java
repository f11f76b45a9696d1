package dev.herdless.loadtest.crowd;

import static dev.herdless.loadtest.report.NumberFormats.whole;
import static java.util.stream.Collectors.joining;

import dev.herdless.loadtest.load.Samples;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/** What became of a crowd's requests. The crowd's thread writes it, and others read it once the crowd has ended. */
public final class CrowdResult {
    private final Map<Ending, Long> counts = new EnumMap<>(Ending.class);
    private final Map<String, Failures> failuresByCause = new TreeMap<>();
    private final Samples firstByteAtNanos = new Samples();
    private final Samples waitNanos = new Samples();
    private long originBeganNanos = Long.MAX_VALUE;

    private record Failures(long count, String example) {
        @Override
        public String toString() {
            return count + ", such as " + example;
        }
    }

    public long count(Ending ending) {
        return counts.getOrDefault(ending, 0L);
    }

    public long total() {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    public String failures() {
        return failuresByCause.toString();
    }

    /** From each request to the first byte of its body, or to the end of a response that has none. */
    public Samples waitNanos() {
        return waitNanos;
    }

    /** A percentile of the time from the origin's first byte for any of the clients to each client's first byte. */
    public double nanosAfterOrigin(double percent) {
        return firstByteAtNanos.percentile(percent) - (double) originBeganNanos;
    }

    /** Such as "180 served, 20 refused". */
    @Override
    public String toString() {
        return counts.entrySet().stream()
                .map(count -> whole(count.getValue().doubleValue()) + " " + count.getKey())
                .collect(joining(", "));
    }

    void ended(Ending ending) {
        counts.merge(ending, 1L, Long::sum);
    }

    void failed(String cause, String request) {
        failuresByCause.merge(
                cause, new Failures(1, request), (earlier, next) -> new Failures(earlier.count + 1, earlier.example));
    }

    void firstByteCame(long sentNanos, long madeNanos) {
        long nowNanos = System.nanoTime();
        firstByteAtNanos.add((double) nowNanos);
        waitNanos.add((double) (nowNanos - sentNanos));
        originBeganNanos = Math.min(originBeganNanos, madeNanos);
    }
}
