package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import io.netty.buffer.ByteBufUtil;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Moves large bodies to and from the store, one segment at a time. That way the store is never blocked for long, no
 * network buffer holds a whole body, and a command's deadline need not depend on the body's size.
 */
final class BodyTransfer {
    private static final long MAX_DOWNLOADING_BYTES = Runtime.getRuntime().maxMemory() / 4;

    private final StoreClient client;
    private long downloadingBytes;

    BodyTransfer(StoreClient client) {
        this.client = client;
    }

    /** Does nothing for a body that is stored inline. */
    CompletableFuture<?> upload(Ticket ticket, Body body) {
        CompletableFuture<?> done = completedFuture(null);
        for (int next = 0; next < StoredEnvelope.segments(body.size()); next++) {
            int index = next;
            done = done.thenCompose(previous -> {
                byte[] segment = ByteBufUtil.getBytes(body.piece(index * Body.SEGMENT_BYTES, body.size()));
                return client.send(store -> store.putSegment(ticket.resource(), ticket.token(), index, segment));
            });
        }
        return done;
    }

    /** Empty if a segment is gone. */
    CompletableFuture<Optional<Body>> download(Digest resource, long token, StoredEnvelope envelope) {
        int size = envelope.bodyBytes();
        if (StoredEnvelope.segments(size) == 0) {
            return completedFuture(Optional.of(envelope.inlineBody()));
        }
        if (downloadingBytes + size > MAX_DOWNLOADING_BYTES) {
            return failedFuture(new StoreException("too many bytes are being downloaded"));
        }
        downloadingBytes += size;
        return downloadRest(resource, token, size, new Body.Builder(size))
                .whenComplete((body, failure) -> downloadingBytes -= size);
    }

    private CompletableFuture<Optional<Body>> downloadRest(Digest resource, long token, int size, Body.Builder body) {
        if (body.size() == size) {
            return completedFuture(Optional.of(body.build()));
        }
        int index = body.size() / Body.SEGMENT_BYTES;
        return client.send(store -> store.getSegment(resource, token, index)).thenCompose(segment -> {
            if (segment.length != Math.min(Body.SEGMENT_BYTES, size - body.size())) {
                return completedFuture(Optional.empty());
            }
            body.write(segment, 0, segment.length);
            return downloadRest(resource, token, size, body);
        });
    }
}
