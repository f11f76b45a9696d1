package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.Claim;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Redis with Herdless's scripts: each method is the Lua file of the same name. Records, outcomes and notes outlast any
 * history, so they have no expiry here.
 */
final class ModelRedis {
    /** What a lease is for, and the token that proves who holds it. */
    record Ticket(Digest resource, Key key, long token) {}

    /** @param envelope with its times on a clock that read zero when it was stored */
    record Parcel(Envelope envelope, long epoch, long number) {}

    /** @param confirm tells the sender who has applied it; null if it wants no receipt */
    record Notice(
            Purge purge,
            long atMillis,
            ModelFleet from,
            @Nullable Consumer<ModelFleet> confirm) {}

    /** An epoch's streams. An entry's number is its index plus one. */
    record Streams(long epoch, List<Notice> broad, List<Notice> narrow) {}

    /** The streams as far as they went at a moment. */
    record Heads(Streams streams, int broad, int narrow, long nowMillis) {}

    sealed interface Acquired {
        /** @param outcome makes the claim, given the nonce */
        record Ended(long nonce, LongFunction<Claim> outcome) implements Acquired {}

        record Varies(Vary vary) implements Acquired {}

        record Found(long nonce, Parcel parcel, long ageMillis) implements Acquired {}

        record Held(long token, long nonce, long leftMillis) implements Acquired {}

        record Granted(long nonce) implements Acquired {}
    }

    private record Resource(long nonce, long lastGranted) {}

    private record Stored(long nonce, Parcel parcel, long atMillis, long untilMillis) {}

    private record Holder(long nonce, long token, long untilMillis, Set<ModelFleet> waiters) {}

    private record Names(Vary vary, long untilMillis) {}

    /** All keys but the streams. Its values are immutable, so a copy of it is a snapshot. */
    private record Keys(
            Map<Digest, Resource> records,
            Map<Key, Stored> entries,
            Map<Key, Holder> leases,
            Map<Key, Names> varies,
            Map<Long, LongFunction<Claim>> outcomes,
            Map<Key, Reason> unshareable) {
        Keys() {
            this(new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>());
        }

        Keys copy() {
            return new Keys(
                    new HashMap<>(records),
                    new HashMap<>(entries),
                    new HashMap<>(leases),
                    new HashMap<>(varies),
                    new HashMap<>(outcomes),
                    new HashMap<>(unshareable));
        }
    }

    private final World world;
    private final Omission omission;
    private final long leaseMillis;
    private final Set<ModelFleet> members = new LinkedHashSet<>();
    private Keys keys = new Keys();
    private Keys replica = new Keys();
    private Streams streams;
    private long fullUntilNanos;

    ModelRedis(World world, Omission omission, long leaseMillis) {
        this.world = world;
        this.omission = omission;
        this.leaseMillis = leaseMillis;
        this.streams = newEpoch();
    }

    Acquired acquire(
            Ticket ticket,
            long knownId,
            long rejectedId,
            long awaitedToken,
            long awaitedNonce,
            boolean overtaken,
            ModelFleet asker) {
        Key key = ticket.key();
        LongFunction<Claim> outcome = keys.outcomes.get(awaitedToken);
        if (outcome != null) {
            return new Acquired.Ended(nonce(ticket.resource(), ticket.token()), outcome);
        }
        Names names = names(key);
        if (names != null && !names.vary.equals(key.vary())) {
            return new Acquired.Varies(names.vary);
        }
        long nonce = nonce(ticket.resource(), ticket.token());
        Stored stored = keys.entries.get(key);
        if (stored != null && world.millis() < stored.untilMillis && counts(stored.nonce, nonce)) {
            long id = stored.parcel.envelope.id();
            if (id != knownId && id != rejectedId) {
                return new Acquired.Found(nonce, stored.parcel, world.millis() - stored.atMillis);
            }
        }
        Reason recent = keys.unshareable.get(key);
        if (recent != null) {
            return new Acquired.Ended(nonce, any -> new Claim.RecentlyUnshareable(recent));
        }
        Holder holder = holder(key);
        if (holder != null && counts(holder.nonce, nonce)) {
            if (overtaken || (awaitedNonce != 0 && awaitedNonce != nonce)) {
                return new Acquired.Ended(nonce, ModelClaims::notHeld);
            }
            Set<ModelFleet> waiters = new LinkedHashSet<>(holder.waiters);
            waiters.add(asker);
            keys.leases.put(key, new Holder(holder.nonce, holder.token, holder.untilMillis, waiters));
            return new Acquired.Held(holder.token, nonce, holder.untilMillis - world.millis());
        }
        if (holder != null) {
            endLease(key, holder);
        }
        extend(ticket, nonce);
        keys.records.put(ticket.resource(), new Resource(nonce, ticket.token()));
        return new Acquired.Granted(nonce);
    }

    boolean renew(Ticket ticket, long nonce) {
        boolean held = holds(ticket, nonce);
        if (held) {
            extend(ticket, nonce);
        } else {
            release(ticket);
        }
        return held;
    }

    /** A full Redis refuses {@link #complete} as a whole. */
    boolean isFull() {
        return world.nanos() < fullUntilNanos;
    }

    boolean complete(Ticket ticket, long nonce, Parcel parcel, long keepMillis) {
        boolean held = holds(ticket, nonce);
        release(ticket);
        if (held) {
            Key key = parcel.envelope.key();
            long untilMillis = world.millis() + keepMillis;
            Parcel kept = omission == Omission.PURGE_POSITION
                    ? new Parcel(parcel.envelope, parcel.epoch, Long.MAX_VALUE)
                    : parcel;
            keys.entries.remove(ticket.key());
            keys.entries.put(key, new Stored(nonce, kept, world.millis(), untilMillis));
            Names names = names(key);
            if (!key.vary().isEmpty() || names != null || !key.equals(ticket.key())) {
                keys.varies.put(
                        key.base(),
                        new Names(key.vary(), Math.max(untilMillis, names == null ? 0 : names.untilMillis)));
            }
        }
        return held;
    }

    boolean abandon(
            Ticket ticket,
            long nonce,
            @Nullable LongFunction<Claim> outcome,
            boolean dropsCopy,
            @Nullable Reason lasting) {
        boolean held = holds(ticket, nonce);
        if (release(ticket) && held && outcome != null) {
            keys.outcomes.put(ticket.token(), outcome);
        }
        if (held && dropsCopy) {
            keys.entries.remove(ticket.key());
        }
        if (held && lasting != null) {
            keys.unshareable.put(ticket.key(), lasting);
        }
        return held;
    }

    boolean collapseAgain(Key key) {
        return keys.unshareable.remove(key) != null;
    }

    long nonce(Digest resource, long fresh) {
        return keys.records.computeIfAbsent(resource, any -> new Resource(fresh, 0)).nonce;
    }

    boolean voidAll(Set<Digest> resources) {
        return keys.records.keySet().removeAll(resources);
    }

    Heads append(Notice notice) {
        (notice.purge.isBroad() ? streams.broad : streams.narrow).add(notice);
        members.stream().filter(member -> member != notice.from).forEach(ModelFleet::ring);
        return heads();
    }

    Heads follow(ModelFleet member) {
        members.add(member);
        return heads();
    }

    Heads heads() {
        return new Heads(streams, streams.broad.size(), streams.narrow.size(), world.millis());
    }

    /** Nodes remember each other across a reset, and a killed one for longer than any history. */
    Set<ModelFleet> members() {
        return new LinkedHashSet<>(members);
    }

    void fill(long forNanos) {
        fullUntilNanos = Math.max(fullUntilNanos, world.nanos() + forNanos);
        List<Map<?, ?>> evictable = List.of(keys.records, keys.entries, keys.leases, keys.varies, keys.outcomes);
        evictable.get(world.random.nextInt(evictable.size())).clear();
    }

    void flush() {
        keys = new Keys();
        streams = newEpoch();
    }

    /** The replica catches up, and then lags from this moment. */
    void replicate() {
        replica = keys.copy();
    }

    /** The first node to connect finds another replication id, and begins an epoch. */
    void failOver() {
        keys = replica.copy();
        streams = newEpoch();
    }

    private Streams newEpoch() {
        return new Streams(world.random.nextLong(), new ArrayList<>(), new ArrayList<>());
    }

    private boolean counts(long nonce, long present) {
        return nonce == present || omission == Omission.NONCE_CHECK;
    }

    private boolean holds(Ticket ticket, long nonce) {
        Resource record = keys.records.getOrDefault(ticket.resource(), new Resource(-1, 0));
        Holder holder = holder(ticket.key());
        long owner = holder != null ? holder.token : record.lastGranted;
        return counts(nonce, record.nonce) && (owner == ticket.token() || omission == Omission.OWNER_CHECK);
    }

    private void extend(Ticket ticket, long nonce) {
        Holder holder = holder(ticket.key());
        keys.leases.put(
                ticket.key(),
                new Holder(
                        nonce,
                        ticket.token(),
                        world.millis() + leaseMillis,
                        holder == null ? Set.of() : holder.waiters));
    }

    /** Whether anybody waited. */
    private boolean release(Ticket ticket) {
        Holder holder = holder(ticket.key());
        return holder != null && holder.token == ticket.token() && endLease(ticket.key(), holder);
    }

    private boolean endLease(Key key, Holder holder) {
        keys.leases.remove(key);
        holder.waiters.forEach(waiter -> waiter.wake(key));
        return !holder.waiters.isEmpty();
    }

    private @Nullable Holder holder(Key key) {
        Holder holder = keys.leases.get(key);
        return holder != null && world.millis() < holder.untilMillis ? holder : null;
    }

    private @Nullable Names names(Key key) {
        Names names = keys.varies.get(key.base());
        return names != null && world.millis() < names.untilMillis ? names : null;
    }
}
