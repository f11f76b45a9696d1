package dev.herdless.fleet.redis;

import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.SharedLimits;
import dev.herdless.fleet.protocol.FleetStore;
import dev.herdless.fleet.protocol.LeaseOutcome;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.fleet.protocol.RelayStore;
import dev.herdless.fleet.protocol.StoreUsage;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.fleet.protocol.Tokens;
import dev.herdless.fleet.protocol.Urgency;
import dev.herdless.fleet.redis.client.RedisCommand;
import dev.herdless.fleet.redis.client.RedisConnections;
import dev.herdless.fleet.redis.client.RedisReply;
import dev.herdless.http.Digest;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.RouteOverride;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The {@link FleetStore} in Redis. Each method builds one command, usually a call of the {@link Script} of the same
 * name, and decodes its reply. The logic is in the scripts, and the order of keys and arguments here must match theirs.
 */
final class RedisStore implements FleetStore {
    /** How long a segment lives until its envelope is stored, which may never happen. */
    private static final long ORPHAN_SEGMENT_MILLIS = 30_000;

    private final RedisConnections redis;
    private final RedisKeys keys;
    private final long nodeId;
    private final String wakeChannel;
    private final RelayStore relays;

    RedisStore(RedisConnections redis, RedisKeys keys, long nodeId) {
        this.redis = redis;
        this.keys = keys;
        this.nodeId = nodeId;
        this.wakeChannel = keys.wakeChannel(nodeId);
        this.relays = new RedisRelayStore(redis, keys, wakeChannel);
    }

    @Override
    public CompletableFuture<Lookup> acquire(
            Ticket ticket, Key key, long leaseMillis, long knownId, long rejectedId, long followerId, Awaited awaited) {
        RedisKeys.Resource resource = keys.resource(ticket.resource());
        Digest variant = ticket.variant();
        List<String> scriptKeys = new ArrayList<>(6);
        scriptKeys.add(resource.record());
        scriptKeys.add(resource.lease(variant));
        scriptKeys.add(resource.entry(variant));
        scriptKeys.add(resource.vary(key.vary().isEmpty() ? variant : key.base().digest()));
        scriptKeys.add(resource.unshareable(variant));
        if (awaited.token() != 0) {
            scriptKeys.add(resource.outcome(awaited.token()));
        }
        RedisCommand command = Script.ACQUIRE
                .on(scriptKeys)
                .with(ticket.token())
                .with(leaseMillis)
                .with(varyNames(key))
                .with(knownId)
                .with(rejectedId)
                .with(wakeChannel)
                .with(awaited.nonce())
                .with(variant.toString())
                .with(awaited.overtaken())
                .with(followerId);
        return redis.send(command, Urgency.URGENT).thenApply(RedisStore::readLookup);
    }

    @Override
    public CompletableFuture<Lookup> find(Digest digest, Key key) {
        RedisKeys.Resource resource = keys.resource(digest);
        List<String> scriptKeys = List.of(
                resource.record(),
                resource.entry(key.digest()),
                resource.vary(key.base().digest()));
        return redis.send(Script.FIND.on(scriptKeys).with(varyNames(key)), Urgency.URGENT)
                .thenApply(RedisStore::readLookup);
    }

    @Override
    public CompletableFuture<Boolean> renew(Ticket ticket, long nonce, long leaseMillis) {
        return test(Script.RENEW
                .onLease(keys.resource(ticket.resource()), ticket, nonce)
                .with(leaseMillis));
    }

    @Override
    public CompletableFuture<Boolean> isAwaited(Ticket ticket, long nonce) {
        return test(Script.AWAITED.onLease(keys.resource(ticket.resource()), ticket, nonce));
    }

    @Override
    public CompletableFuture<Boolean> complete(
            Ticket ticket, long nonce, Key key, long id, StoredEnvelope envelope, long keepMillis) {
        RedisKeys.Resource resource = keys.resource(ticket.resource());
        return test(Script.COMPLETE
                .onLease(
                        resource,
                        ticket,
                        nonce,
                        resource.entry(key.digest()),
                        resource.vary(key.base().digest()))
                .with(id)
                .with(EnvelopeCodec.encode(envelope))
                .with(StoredEnvelope.segments(envelope.bodyBytes()))
                .with(varyNames(key))
                .with(keepMillis));
    }

    @Override
    public CompletableFuture<Boolean> abandon(
            Ticket ticket, long nonce, LeaseOutcome outcome, boolean dropsEnvelope, LeaseOutcome lasting) {
        RedisKeys.Resource resource = keys.resource(ticket.resource());
        return test(Script.ABANDON
                .onLease(
                        resource,
                        ticket,
                        nonce,
                        resource.outcome(ticket.token()),
                        resource.unshareable(ticket.variant()))
                .with(outcome.text())
                .with(dropsEnvelope)
                .with(lasting.text())
                .with(StoragePolicy.LASTING_MILLIS));
    }

    @Override
    public CompletableFuture<?> clearLastingOutcome(Digest resource, Digest variant) {
        return send(RedisCommand.of(CommandType.UNLINK, keys.resource(resource).unshareable(variant)));
    }

    @Override
    public CompletableFuture<?> putSegment(Digest resource, long token, int index, byte[] bytes) {
        return redis.sendSegment(
                RedisCommand.of(CommandType.SET, keys.resource(resource).segment(token, index))
                        .with(bytes)
                        .with("PX")
                        .with(ORPHAN_SEGMENT_MILLIS),
                Urgency.URGENT);
    }

    @Override
    public CompletableFuture<byte[]> getSegment(Digest resource, long token, int index) {
        return redis.sendSegment(
                        RedisCommand.of(CommandType.GET, keys.resource(resource).segment(token, index)), Urgency.URGENT)
                .thenApply(RedisReply::bytes);
    }

    @Override
    public RelayStore relays() {
        return relays;
    }

    @Override
    public CompletableFuture<?> drop(Digest digest, Digest variant) {
        RedisKeys.Resource resource = keys.resource(digest);
        return redis.send(Script.DROP.on(List.of(resource.record(), resource.entry(variant))), Urgency.URGENT);
    }

    @Override
    public CompletableFuture<Long> nonce(Digest resource, long freshNonce) {
        RedisCommand command =
                Script.NONCE.on(List.of(keys.resource(resource).record())).with(freshNonce);
        return redis.send(command, Urgency.URGENT).thenApply(RedisReply::number);
    }

    @Override
    public CompletableFuture<?> deleteRecord(Digest resource, Urgency urgency) {
        return redis.send(
                Script.DELETE_RECORD.on(List.of(keys.resource(resource).record())), urgency);
    }

    @Override
    public CompletableFuture<Joined> join(String name, boolean justConnected, boolean newEpoch) {
        RedisCommand command = fleetScript(Script.JOIN)
                .with(nodeId)
                .with(name)
                .with(justConnected)
                .with(newEpoch);
        return send(command)
                .thenApply(reply -> new Joined(
                        reply.number(),
                        new StreamRange(reply.number(), reply.number()),
                        new StreamRange(reply.number(), reply.number()),
                        reply.number() == 1,
                        readOverrides(reply)));
    }

    @Override
    public CompletableFuture<List<Heartbeat>> heartbeat(long id, String name) {
        return send(fleetScript(Script.HEARTBEAT).with(id).with(name)).thenApply(RedisStore::readMembers);
    }

    @Override
    public CompletableFuture<?> relist(List<Heartbeat> members) {
        RedisCommand command = fleetScript(Script.RELIST);
        members.forEach(
                member -> command.with(member.nodeId()).with(member.name()).with(member.agoMillis()));
        return send(command);
    }

    @Override
    public CompletableFuture<Appended> append(Notice notice, long receiptId, Urgency urgency) {
        Retention retention = notice.isBroad() ? BROAD_RETENTION : NARROW_RETENTION;
        RedisCommand command = fleetScript(Script.APPEND)
                .with(notice.isBroad() ? "broad" : "narrow")
                .with(retention.entries())
                .with(retention.age().toMillis())
                .with(retention.maxBytes())
                .with(nodeId)
                .with(receiptId)
                .with(NoticeCodec.encode(notice));
        if (notice instanceof Notice.Overridden overridden) {
            RouteOverride override = overridden.override();
            command.with(override.route())
                    .with(override.mode().name())
                    .with(override.duration().toMillis());
        }
        return redis.send(command, urgency)
                .thenApply(reply -> new Appended(reply.number(), reply.number(), readMembers(reply)));
    }

    @Override
    public CompletableFuture<StreamPages> follow(long afterBroad, long afterNarrow) {
        return send(fleetScript(Script.FOLLOW).with(afterBroad).with(afterNarrow))
                .thenApply(reply -> new StreamPages(reply.number(), readPage(reply), readPage(reply)));
    }

    @Override
    public CompletableFuture<BroadHead> broadHead() {
        RedisCommand command =
                RedisCommand.of(CommandType.HMGET, keys.state()).with("epoch").with("broad");
        return redis.send(command, Urgency.URGENT).thenApply(reply -> new BroadHead(reply.number(), reply.number()));
    }

    @Override
    public CompletableFuture<?> confirm(StreamEntry entry) {
        return send(RedisCommand.routedBy(keys.state(), CommandType.PUBLISH)
                .with(keys.confirmChannel(entry.senderId()))
                .with(NoticeCodec.encodeConfirmation(new Confirmation(entry.receiptId(), nodeId, entry.format1()))));
    }

    @Override
    public CompletableFuture<Boolean> mayBePurgedSinceFormat1(Digest resource) {
        return test(
                fleetScript(Script.PURGED_SINCE_FORMAT_1).with(HexFormat.of().parseHex(resource.toString())));
    }

    @Override
    public CompletableFuture<Boolean> takeTurn(String job, String nodeName, long holdMillis) {
        return test(Script.TAKE_TURN.on(List.of(keys.turn(job))).with(nodeName).with(holdMillis));
    }

    @Override
    public CompletableFuture<?> putOutline(Digest hash, byte[] outline, long keepMillis) {
        return redis.send(
                RedisCommand.of(CommandType.SET, keys.outline(hash))
                        .with(outline)
                        .with("PX")
                        .with(keepMillis),
                Urgency.URGENT);
    }

    @Override
    public CompletableFuture<byte[]> getOutline(Digest hash) {
        return redis.send(RedisCommand.of(CommandType.GET, keys.outline(hash)), Urgency.URGENT)
                .thenApply(RedisReply::bytes);
    }

    @Override
    public CompletableFuture<?> putFigures(byte[] figures) {
        return send(Script.PUT_FIGURES.on(List.of(keys.figures())).with(nodeId).with(figures));
    }

    @Override
    public CompletableFuture<Map<Long, Fleet.Figures>> getFigures() {
        return send(Script.GET_FIGURES.on(List.of(keys.figures()))).thenApply(reply -> {
            Map<Long, Fleet.Figures> byNode = new HashMap<>();
            while (reply.hasMore()) {
                byNode.put(reply.number(), new Fleet.Figures(reply.number(), reply.bytes()));
            }
            return byNode;
        });
    }

    @Override
    public CompletableFuture<Long> takeSlots(String origin, SharedLimits.SlotRequest request) {
        RedisCommand command = Script.TAKE_SLOTS
                .on(List.of(keys.rate(origin)))
                .with(request.askerId())
                .with(request.priority())
                .with(request.waitedMillis())
                .with(request.slots())
                .with(request.intervalMicros());
        return redis.send(command, Urgency.URGENT).thenApply(RedisReply::number);
    }

    @Override
    public CompletableFuture<?> pause(String origin, long millis) {
        return redis.send(Script.PAUSE_ORIGIN.on(List.of(keys.rate(origin))).with(millis), Urgency.URGENT);
    }

    @Override
    public CompletableFuture<StoreUsage> usage() {
        return redis.usage();
    }

    @Override
    public boolean hasReplicationIds() {
        return redis.hasReplicationIds();
    }

    @Override
    public void checkTopology() {
        redis.checkTopology();
    }

    private CompletableFuture<RedisReply> send(RedisCommand command) {
        return redis.send(command, Urgency.BACKGROUND);
    }

    /** For a script that returns 1 or 0. */
    private CompletableFuture<Boolean> test(RedisCommand command) {
        return send(command).thenApply(reply -> reply.number() == 1);
    }

    /** With the keys and first arguments that {@code fleet.lua} takes. */
    private RedisCommand fleetScript(Script script) {
        return script.on(keys.fleetKeys())
                .with(Tokens.RANDOM.next())
                .with(redis.fingerprint())
                .with(keys.changeChannel());
    }

    private static String varyNames(Key key) {
        return String.join(",", key.vary().names());
    }

    private static Lookup readLookup(RedisReply reply) {
        return switch (reply.text()) {
            case "found" ->
                new Lookup.Found(
                        reply.number(),
                        reply.number(),
                        reply.number(),
                        reply.number(),
                        EnvelopeCodec.decode(reply.bytes()));
            case "varies" -> new Lookup.Varies(Vary.of(Syntax.split(reply.text(), ',')));
            case "granted" -> new Lookup.Granted(reply.number());
            case "streaming" -> RedisRelayStore.readStreaming(reply);
            case "held" -> new Lookup.Held(reply.number(), reply.number(), reply.number());
            case "ended" -> new Lookup.Ended(reply.number(), new LeaseOutcome(reply.text()));
            default -> new Lookup.Absent();
        };
    }

    private static StreamPage readPage(RedisReply reply) {
        long head = reply.number();
        List<StreamEntry> entries = new ArrayList<>();
        for (long left = reply.number(); left > 0; left--) {
            entries.add(new StreamEntry(
                    reply.number(),
                    reply.number(),
                    reply.number(),
                    reply.number(),
                    reply.number() == 1,
                    NoticeCodec.decode(reply.bytes())));
        }
        return new StreamPage(head, entries);
    }

    private static List<Heartbeat> readMembers(RedisReply reply) {
        List<Heartbeat> members = new ArrayList<>();
        while (reply.hasMore()) {
            members.add(new Heartbeat(reply.number(), reply.text(), reply.number()));
        }
        return members;
    }

    /** Skips a mode that only a later release knows, so that it cannot keep this node from joining. */
    private static List<RouteOverride> readOverrides(RedisReply reply) {
        List<RouteOverride> overrides = new ArrayList<>();
        while (reply.hasMore()) {
            String route = reply.text();
            String modeName = reply.text();
            Duration left = Duration.ofMillis(reply.number());
            Arrays.stream(RouteOverride.Mode.values())
                    .filter(mode -> mode.name().equals(modeName))
                    .forEach(mode -> overrides.add(new RouteOverride(route, mode, left)));
        }
        return overrides;
    }
}
