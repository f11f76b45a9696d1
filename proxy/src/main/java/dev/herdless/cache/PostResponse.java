package dev.herdless.cache;

import dev.herdless.http.Body;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.Storability;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.RequesterFields;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.runtime.Clock;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Stores the response to a POST for later GETs, where the origin says that it is the URL's new content and gives it a
 * lifetime (RFC 9110 §9.3.3). It is stored on this node only, and only if it is small and no other write or purge
 * matched it meanwhile.
 */
final class PostResponse {
    private static final int MAX_BODY_BYTES = 32 * 1024;

    private final Route route;
    private final Key key;
    private final ResponseHead head;
    private final Storability.Storable storable;
    private final Body.Builder body;

    private PostResponse(Route route, Key key, ResponseHead head, Storability.Storable storable) {
        this.route = route;
        this.key = key;
        this.head = head;
        this.storable = storable;
        this.body = new Body.Builder(head.contentLength());
    }

    /** Null unless the response may be stored. */
    static @Nullable PostResponse of(
            Clock clock, Routes routes, Route route, Request post, ResponseHead head, long sentNanos) {
        if (!StoragePolicy.isCacheableAsGet(route, post, head)
                || head.contentLength() > MAX_BODY_BYTES
                || !route.rules().readFromResponses().isEmpty()
                || !routes.matchRead(route, post).equals(route)) {
            return null;
        }
        Request get = post.asGet();
        long elapsedMillis = Clock.toMillis(clock.nanos() - sentNanos);
        Arrival arrival = new Arrival(clock.millis(), clock.wallMillis(), elapsedMillis);
        // The origin saw all of the POST's fields. If a fill would have left some out, such as an ignored cookie, the
        // response may depend on what the key does not hold.
        if (KeyPolicy.admit(routes, route, get) instanceof Admission.Cacheable admitted
                && admitted.fields() == get.fields()
                && StoragePolicy.decide(route, admitted.key(), get, head, arrival, false)
                        instanceof Storability.Storable storable) {
            Key key = admitted.key().varying(storable.vary(), get.fields(), post.peer());
            return new PostResponse(
                    route,
                    key,
                    RequesterFields.split(route, key, get.fields(), head).stored(),
                    storable);
        }
        return null;
    }

    /** Returns false once the body is too large to store. */
    boolean add(ByteBuf part) {
        body.add(part);
        return body.size() <= MAX_BODY_BYTES;
    }

    /** @param position of the purge log when the POST was sent. The POST's own invalidation has been applied since */
    void store(MemoryStore memory, long position) {
        Envelope envelope = Envelope.of(
                route,
                key,
                head,
                body.build(),
                storable.freshness(),
                storable.provenance(),
                Envelope.NO_NONCE,
                position);
        memory.putWriteResponse(new CacheEntry(envelope, key.resourceDigest()), route);
    }
}
