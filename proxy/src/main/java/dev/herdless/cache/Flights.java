package dev.herdless.cache;

import dev.herdless.policy.Key;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The flights under way in this node, at most one per key that others may join. Thread-safe. */
final class Flights {
    static final int MAX_WAITERS = 100_000;

    private final Map<Key, Flight> joinable = new ConcurrentHashMap<>();
    private final AtomicLong serials = new AtomicLong();
    private final LongAdder begun = new LongAdder();
    private final LongAdder ended = new LongAdder();
    private final AtomicInteger waiters = new AtomicInteger();

    /** A flight that draws a higher serial number does so after this call. */
    long lastSerial() {
        return serials.get();
    }

    long nextSerial() {
        return serials.incrementAndGet();
    }

    long underWay() {
        long done = ended.sum();
        return begun.sum() - done;
    }

    int waiters() {
        return waiters.get();
    }

    /** Whether a flight is already getting the key. */
    boolean isFetching(Key key) {
        Flight flight = joinable.get(key);
        return flight != null && flight.isJoinable();
    }

    /**
     * Puts the waiter on the key's flight. If that is a new one, the waiter is its requester and must
     * {@link Flight#start} it.
     */
    Flight board(Parts parts, FillRequest errand, Waiter waiter) {
        if (errand.reach() == FillRequest.Reach.REQUESTER) {
            return begin(parts, errand, waiter);
        }
        return joinable.compute(errand.key(), (key, flight) -> {
            if (flight != null && flight.isJoinable() && flight.join(waiter)) {
                waiters.incrementAndGet();
                return flight;
            }
            return begin(parts, errand, waiter);
        });
    }

    void waitersLeft(int count) {
        if (count > 0) {
            waiters.addAndGet(-count);
        }
    }

    void ended(Flight flight) {
        if (flight.errand().reach() != FillRequest.Reach.REQUESTER) {
            joinable.remove(flight.errand().key(), flight);
        }
        ended.increment();
    }

    private Flight begin(Parts parts, FillRequest errand, Waiter requester) {
        begun.increment();
        return new Flight(parts, errand, requester);
    }
}
