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
    Duration patience = Duration.ofSeconds(20);
    Predicate<TimedResponse> check = TimedResponse::isTheOrigins;
    Consumer<TimedResponse> listener = answer -> {};

    private Load(List<Integer> ports, long count, double gapNanos, LongFunction<LoadRequest> requests) {
        this.ports = ports;
        this.count = count;
        this.gapNanos = gapNanos;
        this.requests = requests;
    }

    /** Evenly spaced requests, each due whether or not the earlier ones were answered. */
    public static Load steady(List<Integer> ports, int perSecond, Duration length, LongFunction<LoadRequest> requests) {
        return new Load(ports, perSecond * length.toMillis() / 1000, 1e9 / perSecond, requests);
    }

    /** Requests that are all due at once, each on a connection of its own. */
    public static Load burst(List<Integer> ports, int count, LongFunction<LoadRequest> requests) {
        return new Load(ports, count, 0, requests).connectionsPerPort(count);
    }

    /** Requests sent as fast as a few connections get them answered. Their latencies mean nothing. */
    public static Load batch(List<Integer> ports, int count, LongFunction<LoadRequest> requests) {
        return burst(ports, count, requests).connectionsPerPort(16).patience(Duration.ofMinutes(3));
    }

    /** A request that finds this many connections busy waits for one, and the wait counts as latency. */
    public Load connectionsPerPort(int most) {
        connectionsPerPort = most;
        return this;
    }

    /** How long after the last request was due the unanswered ones count as failed. */
    public Load patience(Duration wait) {
        patience = wait;
        return this;
    }

    /** Which answers are right. Unless this is set, those that equal the sample origin's. */
    public Load check(Predicate<TimedResponse> isRight) {
        check = isRight;
        return this;
    }

    /** Is told of each right answer, on the generator's thread. */
    public Load listener(Consumer<TimedResponse> onAnswer) {
        listener = onAnswer;
        return this;
    }
}
