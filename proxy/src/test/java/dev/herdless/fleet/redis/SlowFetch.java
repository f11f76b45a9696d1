package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.fleet.RemoteBody;
import dev.herdless.http.Body;
import dev.herdless.policy.key.Key;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.Unpooled;
import java.util.concurrent.CompletionStage;

/** A fetch under a lease whose body arrives as the test says. Each byte depends on its position, so order is checked. */
final class SlowFetch {
    final Lease lease;
    final Envelope head;
    final GrowingBody body = new GrowingBody(new BufferBudget(1 << 30, 1 << 30), -1);

    private final Node holder;

    SlowFetch(Node holder, Key key) {
        this.holder = holder;
        this.lease = holder.lease(key);
        this.head = Samples.envelope(key, Body.EMPTY, holder.freshness(), lease.nonce(), holder.position());
    }

    SlowFetch stream() {
        lease.stream(head, body);
        return this;
    }

    SlowFetch receive(int count) {
        body.add(Unpooled.wrappedBuffer(bytes(body.size(), count)));
        body.publish();
        return this;
    }

    /** Returns the envelope that was offered to the fleet. */
    Envelope storeAndComplete() {
        Envelope whole = Samples.envelope(head.key(), body.build(), holder.freshness(), head.nonce(), head.position());
        result(lease.store(whole));
        body.complete();
        return whole;
    }

    private static byte[] bytes(long from, int count) {
        byte[] bytes = new byte[count];
        for (int i = 0; i < count; i++) {
            bytes[i] = (byte) Long.hashCode((from + i) * 0x9E3779B97F4A7C15L);
        }
        return bytes;
    }

    /** Another node's view of the fetch. It checks every byte that it gets. */
    static final class Follower {
        final Claim.Streaming claim;
        long position;

        Follower(CompletionStage<Claim> asked) {
            assertThat(result(asked)).isInstanceOf(Claim.Streaming.class);
            claim = (Claim.Streaming) result(asked);
        }

        Follower readTo(long size) {
            while (position < size) {
                assertThat(next()).isInstanceOf(RemoteBody.Bytes.class);
            }
            return this;
        }

        /** Returns the part that ends the body. */
        RemoteBody.Part readToEnd() {
            RemoteBody.Part part = next();
            while (part instanceof RemoteBody.Bytes) {
                part = next();
            }
            return part;
        }

        private RemoteBody.Part next() {
            RemoteBody.Part part = result(claim.body().next());
            if (part instanceof RemoteBody.Bytes got) {
                assertThat(got.bytes()).isNotEmpty().isEqualTo(bytes(position, got.bytes().length));
                position += got.bytes().length;
            }
            return part;
        }
    }
}
