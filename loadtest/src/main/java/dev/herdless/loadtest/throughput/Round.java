package dev.herdless.loadtest.throughput;

import java.time.Duration;
import java.util.Optional;

/** One run of a load tool, with what it cost the server and how many of its requests reached the origin. */
public record Round(ToolCounts counts, long fetches, Duration wall, Duration cpu, Duration compilerCpu) {
    private static final int MAX_HEAD_BYTES = 1024;

    public double perCpuSecond() {
        return counts.completed() * 1e9 / cpu.toNanos();
    }

    public double perSecond() {
        return counts.completed() * 1e9 / wall.toNanos();
    }

    /** The share of its core that the server used. */
    public double busy() {
        return (double) cpu.toNanos() / wall.toNanos();
    }

    /** With the head. */
    public double bytesPerResponse() {
        return (double) counts.bytes() / counts.completed();
    }

    public double fetchShare() {
        return (double) fetches / counts.completed();
    }

    /** Whether the server's just-in-time compilers, if it has any, were almost idle. */
    public boolean isSteady() {
        return compilerCpu.multipliedBy(25).compareTo(cpu) <= 0;
    }

    /** Why the round is invalid, if it is, given that a correct response has a body of about this length. */
    Optional<String> fault(Traffic traffic, int bodyBytes) {
        if (counts.failed() > 0 || counts.completed() == 0) {
            return Optional.of(counts.failed() + " failed, " + counts.completed() + " completed");
        }
        // Compressed bodies differ a little in length, and the responses in progress at the end are partly read.
        if (counts.bytes() < 0.95 * bodyBytes * counts.completed()
                || counts.bytes() > (bodyBytes + MAX_HEAD_BYTES) * (counts.completed() + traffic.mostInProgress())) {
            return Optional.of(counts.bytes() / counts.completed() + " bytes per response, for a body of " + bodyBytes);
        }
        return matchesExpectationOf(traffic)
                ? Optional.empty()
                : Optional.of(fetches + " fetches for " + counts.completed() + " requests");
    }

    boolean matchesExpectationOf(Traffic traffic) {
        return switch (traffic.expected) {
            case HIT, HIT_FROM_REDIS -> fetchShare() <= 0.001;
            case PASS, MISS -> fetchShare() >= 0.99;
            case MIXED -> true;
        };
    }
}
