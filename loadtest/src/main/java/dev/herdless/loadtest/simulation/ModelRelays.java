package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.FleetStore.Lookup;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.RelayStore;
import dev.herdless.fleet.protocol.RelayStore.Batch;
import dev.herdless.fleet.protocol.RelayStore.Follower;
import dev.herdless.fleet.protocol.RelayStore.Head;
import dev.herdless.fleet.protocol.RelayStore.Offer;
import dev.herdless.fleet.protocol.RelayStore.Read;
import dev.herdless.fleet.protocol.RelayStore.State;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The model of Redis's relays, by their leases' tokens. Each method does what the Lua script of its name does. */
final class ModelRelays {
    /** Bytes are trimmed in blocks of this size, as in {@code relay.lua}. */
    static final int BLOCK_BYTES = 16 * 1024;

    private static final long SPARE_MILLIS = 10_000;
    private static final long NOT_BEGUN = -1;

    private record Progress(long nodeId, long deadlineMillis, long position) {}

    private static final class Relay {
        final long holderId;
        final Offer offer;
        final Map<Long, Progress> followers = new LinkedHashMap<>();

        /** Null while it is only offered. */
        @Nullable
        State state;

        @Nullable
        Head stored;

        long atMillis;
        long untilMillis;
        long start;

        /** Never changed in place, so that a copy may share it. */
        byte[] bytes = new byte[0];

        Relay(long holderId, Offer offer, long atMillis) {
            this.holderId = holderId;
            this.offer = offer;
            this.atMillis = atMillis;
        }

        long size() {
            return start + bytes.length;
        }

        Relay copy() {
            Relay copy = new Relay(holderId, offer, atMillis);
            copy.followers.putAll(followers);
            copy.state = state;
            copy.stored = stored;
            copy.untilMillis = untilMillis;
            copy.start = start;
            copy.bytes = bytes;
            return copy;
        }
    }

    private final World world;
    private final BiConsumer<Long, Consumer<Subscriber>> publish;
    private final Map<Long, Relay> relays = new HashMap<>();

    /** @param publish sends a message to a node, by its id */
    ModelRelays(World world, BiConsumer<Long, Consumer<Subscriber>> publish) {
        this.world = world;
        this.publish = publish;
    }

    void copyFrom(ModelRelays other) {
        other.relays.forEach((token, relay) -> relays.put(token, relay.copy()));
    }

    void evictAll() {
        relays.clear();
    }

    /** The part of {@code acquire.lua} that applies when another fetch holds the lease. */
    Lookup follow(long nodeId, long followerId, long knownId, long leaseMillis, Lookup.Held held) {
        Relay relay = relay(held.token());
        if (relay == null
                || followerId == RelayStore.NO_FOLLOWER
                || relay.offer.head().id() == knownId) {
            return held;
        }
        if (relay.state == null) {
            relay.followers.put(followerId, new Progress(nodeId, world.millis() + leaseMillis, NOT_BEGUN));
            tell(relay.holderId, held.token());
            return new Lookup.Held(held.token(), held.nonce(), Math.min(held.leftMillis(), leaseMillis / 4));
        }
        if (relay.state != State.OPEN || relay.start > 0) {
            return held;
        }
        relay.followers.put(followerId, new Progress(nodeId, world.millis() + leaseMillis, 0));
        return new Lookup.Streaming(held.nonce(), held.token(), world.millis() - relay.atMillis, relay.offer);
    }

    boolean offer(long nodeId, long token, long leaseMillis, Offer offer, Runnable wakeWaiters) {
        Relay relay = relay(token);
        if (relay == null) {
            relay = new Relay(nodeId, offer, world.millis());
            relays.put(token, relay);
            wakeWaiters.run();
        }
        relay.untilMillis = world.millis() + leaseMillis;
        return !relay.followers.isEmpty();
    }

    OptionalLong write(
            long token,
            boolean held,
            long leaseMillis,
            long position,
            Batch batch,
            long keepFrom,
            Runnable wakeWaiters) {
        Relay relay = relay(token);
        if (relay == null) {
            return OptionalLong.empty();
        }
        OptionalLong fastest = relay.followers.values().stream()
                .filter(follower -> held || follower.position != NOT_BEGUN)
                .mapToLong(follower -> Math.max(0, follower.position))
                .max();
        if (fastest.isEmpty() || relay.size() != position) {
            delete(token);
            return OptionalLong.empty();
        }
        byte[] all = Arrays.copyOf(relay.bytes, relay.bytes.length + batch.bytes().length);
        System.arraycopy(batch.bytes(), 0, all, relay.bytes.length, batch.bytes().length);
        long start = Math.max(relay.start, keepFrom - keepFrom % BLOCK_BYTES);
        relay.bytes = Arrays.copyOfRange(all, (int) (start - relay.start), all.length);
        relay.start = start;
        if (relay.state == null) {
            wakeWaiters.run();
        }
        relay.state = batch.state();
        relay.untilMillis = world.millis() + leaseMillis;
        if (batch.state() != State.OPEN) {
            relay.stored = batch.stored();
            relay.atMillis = world.millis();
            relay.untilMillis += SPARE_MILLIS;
        }
        if (batch.bytes().length > 0 || batch.state() != State.OPEN) {
            tellFollowers(relay, token);
        }
        return fastest;
    }

    void delete(long token) {
        Relay relay = relay(token);
        if (relay != null) {
            tellFollowers(relay, token);
            relays.remove(token);
        }
    }

    Read read(long nodeId, Follower follower, long leaseMillis, long position, int maxBytes) {
        Relay relay = relay(follower.token());
        if (relay != null && (relay.state == State.BROKEN_OFF || relay.state == State.TIMED_OUT)) {
            return withoutEnvelope(new byte[0], relay.state);
        }
        if (relay == null || relay.state == null || position < relay.start || position > relay.size()) {
            return withoutEnvelope(new byte[0], State.GONE);
        }
        long next = Math.min(relay.size(), position + maxBytes);
        byte[] bytes = Arrays.copyOfRange(relay.bytes, (int) (position - relay.start), (int) (next - relay.start));
        relay.followers.put(follower.id(), new Progress(nodeId, world.millis() + leaseMillis, next));
        if (relay.state == State.COMPLETE) {
            relay.untilMillis = Math.max(relay.untilMillis, world.millis() + leaseMillis + SPARE_MILLIS);
        } else if (bytes.length > 0 && next < relay.size()) {
            tell(relay.holderId, follower.token());
        }
        return relay.state == State.OPEN || next < relay.size()
                ? withoutEnvelope(bytes, State.OPEN)
                : new Read(new Batch(bytes, State.COMPLETE, relay.stored), world.millis() - relay.atMillis);
    }

    void leave(Follower follower) {
        Relay relay = relay(follower.token());
        if (relay == null) {
            return;
        }
        relay.followers.remove(follower.id());
        if (!relay.followers.isEmpty()) {
            return;
        }
        if (relay.state != null && relay.state != State.OPEN) {
            relays.remove(follower.token());
        } else {
            tell(relay.holderId, follower.token());
        }
    }

    /** Null if it has expired. Followers that are past their deadline are forgotten. */
    private @Nullable Relay relay(long token) {
        Relay relay = relays.computeIfPresent(token, (any, found) -> world.millis() < found.untilMillis ? found : null);
        if (relay != null) {
            relay.followers.values().removeIf(follower -> follower.deadlineMillis < world.millis());
        }
        return relay;
    }

    private static Read withoutEnvelope(byte[] bytes, State state) {
        return new Read(new Batch(bytes, state, null), 0);
    }

    private void tellFollowers(Relay relay, long token) {
        relay.followers.values().forEach(follower -> tell(follower.nodeId, token));
    }

    private void tell(long nodeId, long token) {
        publish.accept(nodeId, subscriber -> subscriber.relayChanged(token));
    }
}
