package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.herdless.budget.BufferBudget;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.StorableBodyBuilder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Moves large bodies to and from the store, one segment at a time. That way the store is never blocked for long, no
 * network buffer holds a whole body, and a command's deadline need not depend on the body's size.
 */
final class BodyTransfer {
    private final StoreClient client;
    private final BufferBudget budget;

    BodyTransfer(StoreClient client, BufferBudget budget) {
        this.client = client;
        this.budget = budget;
    }

    /** Does nothing for a body that is stored inline. The caller must hold the body until the upload ends. */
    CompletableFuture<?> upload(Ticket ticket, Body body) {
        CompletableFuture<?> done = completedFuture(null);
        for (int next = 0; next < StoredEnvelope.segments(body.size()); next++) {
            int index = next;
            done = done.thenCompose(previous -> {
                ByteBuf piece = body.piece(index * Body.SEGMENT_BYTES, body.size());
                byte[] segment = ByteBufUtil.getBytes(piece);
                piece.release();
                return client.send(store -> store.putSegment(ticket.resource(), ticket.token(), index, segment));
            });
        }
        return done;
    }

    /** Empty if a segment is gone. The caller must release the body. */
    CompletableFuture<Optional<Body>> download(Digest resource, long token, StoredEnvelope envelope) {
        int size = envelope.bodyBytes();
        if (StoredEnvelope.segments(size) == 0) {
            envelope.inlineBody().retain();
            return completedFuture(Optional.of(envelope.inlineBody()));
        }
        BufferBudget.Reservation reservation = budget.newReservation();
        if (!reservation.growTo(size)) {
            return noRoom();
        }
        StorableBodyBuilder body = new StorableBodyBuilder(size);
        return downloadRest(resource, token, size, body).whenComplete((whole, failure) -> {
            body.discard();
            reservation.release();
        });
    }

    private static CompletableFuture<Optional<Body>> noRoom() {
        return failedFuture(new StoreException("there is no room to download a body"));
    }

    private CompletableFuture<Optional<Body>> downloadRest(
            Digest resource, long token, int size, StorableBodyBuilder body) {
        if (body.size() == size) {
            return completedFuture(Optional.of(body.build()));
        }
        if (body.isOutOfMemory()) {
            return noRoom();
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
