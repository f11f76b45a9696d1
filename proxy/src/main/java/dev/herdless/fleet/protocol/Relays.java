package dev.herdless.fleet.protocol;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * The relays that this node writes or reads. It passes the store's messages on to them and, since any message may be
 * lost, also wakes each of them by a timer. It limits their number, and the bytes that they have on the wire.
 */
final class Relays {
    /** Past this, a slow body is shared only once it is stored. */
    private static final int MAX_RELAYS = 4096;

    /** Each relay has one command in flight at most, and an equal share of this. */
    private static final int MAX_BYTES_IN_FLIGHT = 16 * 1024 * 1024;

    /** Small enough that a command never blocks the store for long. */
    private static final int MAX_BATCH_BYTES = 256 * 1024;

    /** This node's part in a relay. */
    interface Participant {
        /** Something may have changed. It also shows the store that this node is alive. */
        void wake();

        /** Gives up before the body has ended. */
        CompletableFuture<?> interrupt();
    }

    private final FleetLoop loop;
    private final long leaseMillis;
    private final Map<Long, List<Participant>> byToken = new LinkedHashMap<>();
    private final Map<Participant, Future<?>> timers = new LinkedHashMap<>();

    Relays(FleetLoop loop, long leaseMillis) {
        this.loop = loop;
        this.leaseMillis = leaseMillis;
    }

    /** How long a holder or a follower may be silent before it counts as dead. */
    long leaseMillis() {
        return leaseMillis;
    }

    boolean isFull() {
        return timers.size() >= MAX_RELAYS;
    }

    int batchBytes() {
        return Math.min(MAX_BATCH_BYTES, MAX_BYTES_IN_FLIGHT / Math.max(1, timers.size()));
    }

    void add(long token, Participant participant) {
        byToken.computeIfAbsent(token, any -> new ArrayList<>(1)).add(participant);
        wakeLater(participant);
    }

    void remove(long token, Participant participant) {
        Future<?> timer = timers.remove(participant);
        if (timer != null) {
            timer.cancel(false);
        }
        byToken.computeIfPresent(token, (any, participants) -> {
            participants.remove(participant);
            return participants.isEmpty() ? null : participants;
        });
    }

    void wake(long token) {
        List.copyOf(byToken.getOrDefault(token, List.of())).forEach(Participant::wake);
    }

    CompletableFuture<Void> interruptAll() {
        return Futures.allOf(List.copyOf(timers.keySet()).stream().map(Participant::interrupt));
    }

    private void wakeLater(Participant participant) {
        timers.put(participant, loop.after(leaseMillis / Leases.RENEWALS_PER_LEASE, () -> {
            wakeLater(participant);
            participant.wake();
        }));
    }
}
