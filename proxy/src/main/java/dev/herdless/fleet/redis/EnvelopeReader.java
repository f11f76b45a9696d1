package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.http.Digest;
import dev.herdless.http.Syntax;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key;
import dev.herdless.store.Envelope;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads envelopes from Redis, and gives them this node's clock and position. */
final class EnvelopeReader {
    /** When Redis was asked, by this node's log of purges and by its clock. */
    record Asked(long position, long millis) {}

    /** What a script says of an envelope that it has found. */
    record Stored(
            long recordNonce,
            long id,
            long ageMillis,
            long token,
            @Nullable StoredEnvelope parcel) {
        static Stored read(RedisReply reply) {
            return new Stored(
                    reply.number(), reply.number(), reply.number(), reply.number(), StoredEnvelope.read(reply.bytes()));
        }
    }

    private final Self self;
    private final StreamConsumer follower;
    private final BodyTransfer bodies;

    EnvelopeReader(Self self, StreamConsumer follower, BodyTransfer bodies) {
        this.self = self;
        this.follower = follower;
        this.bodies = bodies;
    }

    Asked askingNow() {
        return new Asked(self.member().position(), self.clock().millis());
    }

    CompletableFuture<Optional<Claim>> find(Digest resourceDigest, Key key) {
        RedisKeys.Resource resource = self.keys().resource(resourceDigest);
        Asked asked = askingNow();
        RedisCommand query = RedisCommand.script(
                        Script.FIND,
                        List.of(
                                resource.record(),
                                resource.entry(key.digest()),
                                resource.vary(key.base().digest())))
                .with(String.join(",", key.vary().names()));
        return self.link()
                .send(query)
                .<Optional<Claim>>thenCompose(reply -> switch (reply.text()) {
                    case "found" ->
                        open(resource, key, asked, Stored.read(reply))
                                .thenApply(envelope -> envelope.map(found -> new Claim.Found(found, false)));
                    case "varies" -> completedFuture(varies(key, reply, false));
                    default -> completedFuture(Optional.empty());
                })
                .exceptionally(failure -> {
                    self.link().excuse(failure);
                    return Optional.empty();
                });
    }

    CompletableFuture<Boolean> drop(Digest resourceDigest, Key key) {
        RedisKeys.Resource resource = self.keys().resource(resourceDigest);
        return self.link()
                .send(RedisCommand.script(Script.DROP, List.of(resource.record(), resource.entry(key.digest()))))
                .handle((reply, failure) -> failure == null);
    }

    /** Empty if it cannot be read, has lost a part of its body, or may have missed a purge. */
    CompletableFuture<Optional<Envelope>> open(RedisKeys.Resource resource, Key key, Asked asked, Stored stored) {
        StoredEnvelope parcel = stored.parcel;
        if (parcel == null || position(parcel, asked).isEmpty()) {
            return completedFuture(Optional.empty());
        }
        long nonce = follower.nonce(stored.recordNonce);
        return bodies.download(resource, stored.token, parcel).thenApply(body -> {
            OptionalLong position = position(parcel, asked);
            return body.filter(whole -> position.isPresent())
                    .map(whole -> parcel.open(
                            stored.id, key, whole, asked.millis - stored.ageMillis, nonce, position.getAsLong()));
        });
    }

    /** Empty for names that Herdless cannot have written, which would send the caller round in a circle. */
    static Optional<Claim> varies(Key key, RedisReply reply, boolean waited) {
        Vary vary = Vary.of(Syntax.split(reply.text(), ','));
        return vary.equals(key.vary()) || vary.matchesNothing()
                ? Optional.empty()
                : Optional.of(new Claim.Varies(vary, waited));
    }

    private OptionalLong position(StoredEnvelope parcel, Asked asked) {
        return parcel.epoch() == follower.epoch()
                ? follower.positions().toPosition(parcel.number(), asked.position)
                : OptionalLong.empty();
    }
}
