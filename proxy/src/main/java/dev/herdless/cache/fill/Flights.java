package dev.herdless.cache.fill;

import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.policy.key.Key;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The flights under way on this node. Each key has at most one that other requests may join. Thread-safe. */
public final class Flights {
    public static final int MAX_WAITERS = 100_000;

    /** A flight that more requests have joined is no small fill. */
    private static final int FEW_WAITERS = 64;

    /** While fewer flights than this are under way, a small fill is admitted under any pressure. */
    private static final int RESERVED_FLIGHTS = 16;

    private final Flight.Factory factory;
    private final Map<Key, Flight> joinable = new ConcurrentHashMap<>();
    private final AtomicLong serials = new AtomicLong();
    private final LongAdder begun = new LongAdder();
    private final LongAdder ended = new LongAdder();
    private final AtomicInteger waiters = new AtomicInteger();

    public Flights(Flight.Factory factory) {
        this.factory = factory;
    }

    /** A flight with a higher serial number than this began, or began its fetch, after this call. */
    public long lastSerial() {
        return serials.get();
    }

    long nextSerial() {
        return serials.incrementAndGet();
    }

    public long underWay() {
        long done = ended.sum();
        return begun.sum() - done;
    }

    public int waiters() {
        return waiters.get();
    }

    /** Whether a flight is already getting the key. */
    public boolean isFetching(Key key) {
        Flight flight = joinable.get(key);
        return flight != null && flight.isJoinable();
    }

    /**
     * Whether the budget lets a request start or join a flight. A small fill goes on after other work is refused, since it
     * takes little memory and turns later requests into hits.
     */
    public boolean admits(FillRequest fill) {
        Flight flight = joinable.get(fill.key());
        boolean small =
                fill.reach() != FillRequest.Reach.REQUESTER && (flight == null || flight.joined() < FEW_WAITERS);
        if (small && factory.budget().pressure().isAtLeast(Pressure.HITS_ONLY) && underWay() < RESERVED_FLIGHTS) {
            return true;
        }
        return factory.budget().admits(Refusal.MISS, small ? Pressure.HITS_ONLY : Pressure.REFUSING);
    }

    /**
     * Adds the waiter to the key's flight. If the flight is new, the waiter is its requester and must {@link
     * Flight#start} it.
     */
    public Flight joinOrCreate(FillRequest fill, Waiter waiter) {
        if (fill.reach() == FillRequest.Reach.REQUESTER) {
            return begin(fill, waiter);
        }
        return joinable.compute(fill.key(), (key, flight) -> {
            if (flight != null && flight.isJoinable() && flight.join(waiter)) {
                waiters.incrementAndGet();
                return flight;
            }
            return begin(fill, waiter);
        });
    }

    void waitersLeft(int count) {
        if (count > 0) {
            waiters.addAndGet(-count);
        }
    }

    /** The flight's response has turned out to vary, so requests that know their variant's key may join it too. */
    void addVariant(Key variant, Flight flight) {
        joinable.merge(variant, flight, (older, newer) -> older.isJoinable() ? older : newer);
    }

    /** @param variant the key of the response, if it streamed */
    void ended(Flight flight, @Nullable Key variant) {
        if (flight.fill().reach() != FillRequest.Reach.REQUESTER) {
            joinable.remove(flight.fill().key(), flight);
            if (variant != null) {
                joinable.remove(variant, flight);
            }
        }
        ended.increment();
    }

    private Flight begin(FillRequest fill, Waiter requester) {
        begun.increment();
        return factory.create(this, fill, requester);
    }
}
