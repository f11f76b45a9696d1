package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.herdless.http.Body;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBufUtil;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Moves large bodies, one segment to a key and one segment at a time. So Redis is never blocked for long, no buffer
 * holds a whole body, and a deadline need not depend on a body's size.
 */
final class BodyTransfer {
    /** Of a segment whose envelope is not stored yet, and perhaps never will be. */
    private static final long UNCLAIMED_MILLIS = 30_000;

    private static final long MAX_ARRIVING_BYTES = Runtime.getRuntime().maxMemory() / 4;

    private final StoreClient link;
    private long arrivingBytes;

    BodyTransfer(StoreClient link) {
        this.link = link;
    }

    CompletableFuture<?> upload(RedisKeys.Resource resource, long token, Body body) {
        CompletableFuture<?> done = completedFuture(null);
        for (int index = 0; index < StoredEnvelope.segments(body.size()); index++) {
            String key = resource.segment(token, index);
            int from = index * Body.SEGMENT_BYTES;
            done = done.thenCompose(earlier -> link.sendBulk(RedisCommand.of(CommandType.SET, key)
                    .with(ByteBufUtil.getBytes(body.piece(from, body.size())))
                    .with("PX")
                    .with(UNCLAIMED_MILLIS)));
        }
        return done;
    }

    /** Empty if a segment is gone. */
    CompletableFuture<Optional<Body>> download(RedisKeys.Resource resource, long token, StoredEnvelope parcel) {
        int size = parcel.bodyBytes();
        if (StoredEnvelope.segments(size) == 0) {
            return completedFuture(Optional.of(parcel.inlineBody()));
        }
        if (arrivingBytes + size > MAX_ARRIVING_BYTES) {
            return failedFuture(new RedisFailure("too many bytes are arriving"));
        }
        arrivingBytes += size;
        return downloadRest(resource, token, size, new Body.Builder(size))
                .whenComplete((body, failure) -> arrivingBytes -= size);
    }

    private CompletableFuture<Optional<Body>> downloadRest(
            RedisKeys.Resource resource, long token, int size, Body.Builder body) {
        if (body.size() == size) {
            return completedFuture(Optional.of(body.build()));
        }
        String key = resource.segment(token, body.size() / Body.SEGMENT_BYTES);
        return link.sendBulk(RedisCommand.of(CommandType.GET, key)).thenCompose(reply -> {
            byte[] segment = reply.bytes();
            if (segment.length != Math.min(Body.SEGMENT_BYTES, size - body.size())) {
                return completedFuture(Optional.empty());
            }
            body.write(segment, 0, segment.length);
            return downloadRest(resource, token, size, body);
        });
    }
}
