package dev.herdless.loadtest.load;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Predicate;

/** A schedule of requests, numbered from zero, that go to loopback ports in turn. */
public final class Load {
    final List<Integer> ports;
    final LongFunction<LoadRequest> requests;
    final long count;
    final double gapNanos;
    int connectionsPerPort = 1024;
    Duration timeout = Duration.ofSeconds(20);
    Predicate<TimedResponse> check = TimedResponse::matchesOrigin;
    Consumer<TimedResponse> listener = response -> {};

    private Load(List<Integer> ports, long count, double gapNanos, LongFunction<LoadRequest> requests) {
        this.ports = ports;
        this.count = count;
        this.gapNanos = gapNanos;
        this.requests = requests;
    }

    /** Evenly spaced requests, each due whether or not the earlier ones have completed. */
    public static Load steady(List<Integer> ports, int perSecond, Duration length, LongFunction<LoadRequest> requests) {
        return new Load(ports, perSecond * length.toMillis() / 1000, 1e9 / perSecond, requests);
    }

    /** Requests that are all due at once, each on a connection of its own. */
    public static Load burst(List<Integer> ports, int count, LongFunction<LoadRequest> requests) {
        return new Load(ports, count, 0, requests).connectionsPerPort(count);
    }

    /** Requests sent as fast as a few connections allow. Their latencies are meaningless. */
    public static Load batch(List<Integer> ports, int count, LongFunction<LoadRequest> requests) {
        return burst(ports, count, requests).connectionsPerPort(16).timeout(Duration.ofMinutes(3));
    }

    /** A request that finds this many connections busy waits for one, and the wait counts as latency. */
    public Load connectionsPerPort(int most) {
        connectionsPerPort = most;
        return this;
    }

    /** How long after the last request was due those still without a response count as failed. */
    public Load timeout(Duration wait) {
        timeout = wait;
        return this;
    }

    /** Decides which responses are correct. By default, those that equal the sample origin's. */
    public Load check(Predicate<TimedResponse> isRight) {
        check = isRight;
        return this;
    }

    /** Is called with each correct response, on the generator's thread. */
    public Load listener(Consumer<TimedResponse> onResponse) {
        listener = onResponse;
        return this;
    }
}
