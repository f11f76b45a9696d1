package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.FleetStore.Awaited;
import dev.herdless.fleet.protocol.FleetStore.Lookup;
import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.LeaseOutcome;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The model of Redis's keys for resources. Each method does what the Lua script of its name does.
 *
 * <p>Records and outcomes never expire here: in Redis they outlast everything that depends on them. Nor do the segments
 * of bodies. All values are immutable, so a copy of the maps is a snapshot.
 */
final class ModelResources {
    private static final long NO_NONCE = -1;

    private record Variant(Digest resource, Digest key) {}

    private record Segment(Digest resource, long token, int index) {}

    private record ResourceRecord(long nonce, long lastGranted) {}

    private record Entry(long nonce, long id, long token, StoredEnvelope envelope, long atMillis, long untilMillis) {}

    private record Holder(long nonce, long token, long untilMillis, List<Long> waitingNodes) {}

    private record VaryNames(Vary vary, long untilMillis) {}

    private final World world;
    private final Omission omission;
    private final BiConsumer<Long, Consumer<Subscriber>> publish;
    private final ModelRelays relays;
    private final Map<Digest, ResourceRecord> records = new HashMap<>();
    private final Map<Variant, Entry> entries = new HashMap<>();
    private final Map<Variant, Holder> leases = new HashMap<>();
    private final Map<Variant, VaryNames> varies = new HashMap<>();
    private final Map<Long, LeaseOutcome> outcomes = new HashMap<>();
    private final Map<Variant, LeaseOutcome> lastingOutcomes = new HashMap<>();
    private final Map<Segment, byte[]> segments = new HashMap<>();

    /** @param publish sends a message to a node, by its id */
    ModelResources(World world, Omission omission, BiConsumer<Long, Consumer<Subscriber>> publish) {
        this.world = world;
        this.omission = omission;
        this.publish = publish;
        this.relays = new ModelRelays(world, publish);
    }

    ModelRelays relays() {
        return relays;
    }

    ModelResources copy() {
        ModelResources copy = new ModelResources(world, omission, publish);
        copy.records.putAll(records);
        copy.entries.putAll(entries);
        copy.leases.putAll(leases);
        copy.varies.putAll(varies);
        copy.outcomes.putAll(outcomes);
        copy.lastingOutcomes.putAll(lastingOutcomes);
        copy.segments.putAll(segments);
        copy.relays.copyFrom(relays);
        return copy;
    }

    void evictOneKindOfKey() {
        List<Runnable> evictions = List.of(records::clear, entries::clear, leases::clear, varies::clear, () -> {
            outcomes.clear();
            relays.evictAll();
        });
        evictions.get(world.random.nextInt(evictions.size())).run();
    }

    Lookup acquire(
            long nodeId,
            Ticket ticket,
            Key key,
            long leaseMillis,
            long knownId,
            long rejectedId,
            long followerId,
            Awaited awaited) {
        Variant variant = variant(ticket);
        LeaseOutcome outcome = outcomes.get(awaited.token());
        if (outcome != null) {
            return new Lookup.Ended(nonce(ticket.resource(), ticket.token()), outcome);
        }
        Lookup otherNames = otherVaryNames(ticket.resource(), key);
        if (otherNames != null) {
            return otherNames;
        }
        long nonce = nonce(ticket.resource(), ticket.token());
        Lookup.Found found = entry(variant, nonce);
        if (found != null && found.id() != knownId && found.id() != rejectedId) {
            return found;
        }
        LeaseOutcome lasting = lastingOutcomes.get(variant);
        if (lasting != null) {
            return new Lookup.Ended(nonce, lasting);
        }
        Holder holder = holder(variant);
        if (holder != null && isCurrent(holder.nonce, nonce)) {
            if (awaited.overtaken() || (awaited.nonce() != 0 && awaited.nonce() != nonce)) {
                return new Lookup.Ended(nonce, LeaseOutcome.NOT_STORED);
            }
            Lookup.Held held = new Lookup.Held(holder.token, nonce, holder.untilMillis - world.millis());
            Lookup lookup = relays.follow(nodeId, followerId, knownId, leaseMillis, held);
            if (lookup instanceof Lookup.Streaming) {
                return lookup;
            }
            List<Long> waiting = Stream.concat(holder.waitingNodes.stream(), Stream.of(nodeId))
                    .distinct()
                    .toList();
            leases.put(variant, new Holder(holder.nonce, holder.token, holder.untilMillis, waiting));
            return lookup;
        }
        if (holder != null) {
            endLease(variant, holder);
        }
        extend(ticket, nonce, leaseMillis);
        records.put(ticket.resource(), new ResourceRecord(nonce, ticket.token()));
        return new Lookup.Granted(nonce);
    }

    Lookup find(Digest resource, Key key) {
        Lookup lookup = otherVaryNames(resource, key);
        if (lookup == null) {
            lookup = entry(new Variant(resource, key.digest()), record(resource).nonce);
        }
        return lookup == null ? new Lookup.Absent() : lookup;
    }

    boolean renew(Ticket ticket, long nonce, long leaseMillis) {
        boolean held = holds(ticket, nonce);
        if (held) {
            extend(ticket, nonce, leaseMillis);
        } else {
            release(ticket);
        }
        return held;
    }

    boolean complete(Ticket ticket, long nonce, Key key, long id, StoredEnvelope envelope, long keepMillis) {
        boolean held = holds(ticket, nonce);
        release(ticket);
        if (!held) {
            return false;
        }
        Variant variant = new Variant(ticket.resource(), key.digest());
        long untilMillis = keepMillis == FleetStore.PINNED ? Long.MAX_VALUE : world.millis() + keepMillis;
        drop(ticket.resource(), ticket.variant());
        drop(ticket.resource(), variant.key);
        StoredEnvelope kept = omission == Omission.PURGE_POSITION ? copy(envelope, Long.MAX_VALUE) : envelope;
        entries.put(variant, new Entry(nonce, id, ticket.token(), kept, world.millis(), untilMillis));
        Variant base = new Variant(ticket.resource(), key.base().digest());
        VaryNames names = varyNames(base);
        if (!key.vary().isEmpty() || names != null || !variant.equals(variant(ticket))) {
            varies.put(base, new VaryNames(key.vary(), Math.max(untilMillis, names == null ? 0 : names.untilMillis)));
        }
        return true;
    }

    boolean abandon(Ticket ticket, long nonce, LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting) {
        boolean held = holds(ticket, nonce);
        if (release(ticket) && held && !outcome.equals(LeaseOutcome.NONE)) {
            outcomes.put(ticket.token(), outcome);
        }
        if (held && dropsEnvelope) {
            drop(ticket.resource(), ticket.variant());
        }
        if (held && !lasting.equals(LeaseOutcome.NONE)) {
            lastingOutcomes.put(variant(ticket), lasting);
        }
        return held;
    }

    void clearLastingOutcome(Digest resource, Digest variant) {
        lastingOutcomes.remove(new Variant(resource, variant));
    }

    void putSegment(Digest resource, long token, int index, byte[] bytes) {
        segments.put(new Segment(resource, token, index), bytes);
    }

    byte[] getSegment(Digest resource, long token, int index) {
        return segments.getOrDefault(new Segment(resource, token, index), new byte[0]);
    }

    void drop(Digest resource, Digest variant) {
        Entry entry = entries.remove(new Variant(resource, variant));
        if (entry != null) {
            segments.keySet().removeIf(segment -> segment.token == entry.token);
        }
    }

    long nonce(Digest resource, long freshNonce) {
        return records.computeIfAbsent(resource, any -> new ResourceRecord(freshNonce, 0)).nonce;
    }

    void deleteRecord(Digest resource) {
        records.remove(resource);
    }

    private static Variant variant(Ticket ticket) {
        return new Variant(ticket.resource(), ticket.variant());
    }

    private ResourceRecord record(Digest resource) {
        return records.getOrDefault(resource, new ResourceRecord(NO_NONCE, 0));
    }

    private Lookup.@Nullable Found entry(Variant variant, long nonce) {
        Entry entry = entries.get(variant);
        return entry != null && world.millis() < entry.untilMillis && isCurrent(entry.nonce, nonce)
                ? new Lookup.Found(
                        nonce,
                        entry.id,
                        world.millis() - entry.atMillis,
                        entry.token,
                        copy(entry.envelope, entry.envelope.number()))
                : null;
    }

    private @Nullable Lookup otherVaryNames(Digest resource, Key key) {
        VaryNames names = varyNames(new Variant(resource, key.base().digest()));
        return names != null && !names.vary.equals(key.vary()) ? new Lookup.Varies(names.vary) : null;
    }

    private @Nullable VaryNames varyNames(Variant base) {
        VaryNames names = varies.get(base);
        return names != null && world.millis() < names.untilMillis ? names : null;
    }

    private @Nullable Holder holder(Variant variant) {
        Holder holder = leases.get(variant);
        return holder != null && world.millis() < holder.untilMillis ? holder : null;
    }

    private boolean isCurrent(long nonce, long recordNonce) {
        return nonce == recordNonce || omission == Omission.NONCE_CHECK;
    }

    boolean holds(Ticket ticket, long nonce) {
        ResourceRecord record = record(ticket.resource());
        Holder holder = holder(variant(ticket));
        long owner = holder != null ? holder.token : record.lastGranted;
        return isCurrent(nonce, record.nonce) && (owner == ticket.token() || omission == Omission.OWNER_CHECK);
    }

    private void extend(Ticket ticket, long nonce, long leaseMillis) {
        Holder holder = holder(variant(ticket));
        List<Long> waiting = holder == null ? List.of() : holder.waitingNodes;
        leases.put(variant(ticket), new Holder(nonce, ticket.token(), world.millis() + leaseMillis, waiting));
    }

    /** Returns whether any node waited. */
    private boolean release(Ticket ticket) {
        Holder holder = holder(variant(ticket));
        return holder != null && holder.token == ticket.token() && endLease(variant(ticket), holder);
    }

    private boolean endLease(Variant variant, Holder holder) {
        leases.remove(variant);
        wakeWaiters(variant, holder);
        return !holder.waitingNodes.isEmpty();
    }

    void wakeWaiters(Ticket ticket) {
        Holder holder = holder(variant(ticket));
        if (holder != null) {
            wakeWaiters(variant(ticket), holder);
        }
    }

    private void wakeWaiters(Variant variant, Holder holder) {
        holder.waitingNodes.forEach(nodeId -> publish.accept(nodeId, node -> node.leaseChanged(variant.key)));
    }

    /** A body counts its holders for one node's budget, so two nodes must not share one. */
    private static StoredEnvelope copy(StoredEnvelope was, long number) {
        return new StoredEnvelope(
                was.epoch(),
                number,
                was.freshness(),
                was.provenance(),
                was.coding(),
                was.tags(),
                was.head(),
                was.bodyBytes(),
                Body.of(was.inlineBody().toByteArray()));
    }
}
