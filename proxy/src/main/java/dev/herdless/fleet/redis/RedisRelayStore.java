package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.FleetStore.Lookup;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.RelayStore;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.fleet.protocol.Urgency;
import dev.herdless.fleet.redis.client.RedisCommand;
import dev.herdless.fleet.redis.client.RedisConnections;
import dev.herdless.fleet.redis.client.RedisReply;
import dev.herdless.http.Digest;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.store.Envelope;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The {@link RelayStore} in Redis. Its commands use the connection for segments, so they never delay a short command or
 * open the breaker. They have no deadline but the session's, since one late reply is no reason to interrupt a body.
 */
final class RedisRelayStore implements RelayStore {
    private final RedisConnections redis;
    private final RedisKeys keys;
    private final String wakeChannel;

    RedisRelayStore(RedisConnections redis, RedisKeys keys, String wakeChannel) {
        this.redis = redis;
        this.keys = keys;
        this.wakeChannel = wakeChannel;
    }

    @Override
    public CompletableFuture<Boolean> offer(Ticket ticket, long nonce, long leaseMillis, Offer offer) {
        RedisCommand command = withHead(holderScript(Script.OFFER_RELAY, ticket, nonce, leaseMillis), offer.head())
                .with(String.join(",", offer.vary().names()))
                .with(offer.variant().toString())
                .with(wakeChannel);
        return send(command).thenApply(reply -> reply.number() == 1);
    }

    @Override
    public CompletableFuture<OptionalLong> write(
            Ticket ticket, long nonce, long leaseMillis, long position, Batch batch, long keepFrom) {
        RedisCommand command = withHead(holderScript(Script.WRITE_RELAY, ticket, nonce, leaseMillis), batch.stored())
                .with(position)
                .with(batch.bytes())
                .with(batch.state().name())
                .with(keepFrom);
        return send(command).thenApply(reply -> {
            long fastest = reply.number();
            return fastest < 0 ? OptionalLong.empty() : OptionalLong.of(fastest);
        });
    }

    @Override
    public CompletableFuture<?> delete(Ticket ticket) {
        return send(relayScript(Script.DELETE_RELAY, ticket.resource(), ticket.token()));
    }

    @Override
    public CompletableFuture<Read> read(Follower follower, long leaseMillis, long position, int maxBytes) {
        RedisCommand command = relayScript(Script.READ_RELAY, follower.resource(), follower.token())
                .with(follower.id())
                .with(wakeChannel)
                .with(leaseMillis)
                .with(position)
                .with(maxBytes);
        return send(command).thenApply(reply -> {
            Batch batch = new Batch(reply.bytes(), State.valueOf(reply.text()), readHead(reply));
            return new Read(batch, reply.number());
        });
    }

    @Override
    public CompletableFuture<?> leave(Follower follower) {
        return send(relayScript(Script.LEAVE_RELAY, follower.resource(), follower.token())
                .with(follower.id()));
    }

    /** The rest of a reply of {@code acquire.lua} that starts with {@code streaming}. */
    static Lookup readStreaming(RedisReply reply) {
        long nonce = reply.number();
        long token = reply.number();
        long ageMillis = reply.number();
        Head head = readHead(reply);
        Offer offer = head == null
                ? null
                : new Offer(head, Vary.of(Syntax.split(reply.text(), ',')), Digest.parse(reply.text()));
        return new Lookup.Streaming(nonce, token, ageMillis, offer);
    }

    private CompletableFuture<RedisReply> send(RedisCommand command) {
        return redis.sendSegment(command, Urgency.BACKGROUND);
    }

    private RedisCommand holderScript(Script script, Ticket ticket, long nonce, long leaseMillis) {
        RedisKeys.Resource resource = keys.resource(ticket.resource());
        return script.onLease(resource, ticket, nonce, resource.relay(ticket.token()))
                .with(leaseMillis);
    }

    private RedisCommand relayScript(Script script, Digest digest, long token) {
        RedisKeys.Resource resource = keys.resource(digest);
        return script.on(List.of(resource.record(), resource.relay(token))).with(token);
    }

    private static RedisCommand withHead(RedisCommand command, @Nullable Head head) {
        return head == null
                ? command.with(Envelope.NO_ID).with("")
                : command.with(head.id()).with(EnvelopeCodec.encode(head.envelope()));
    }

    /** Null if there is none, or if it cannot be decoded. */
    private static @Nullable Head readHead(RedisReply reply) {
        long id = reply.number();
        byte[] bytes = reply.bytes();
        StoredEnvelope envelope = id == Envelope.NO_ID ? null : EnvelopeCodec.decode(bytes);
        return envelope == null ? null : new Head(id, envelope);
    }
}
