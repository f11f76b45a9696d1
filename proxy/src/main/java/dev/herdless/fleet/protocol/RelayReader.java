package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.RemoteBody;
import dev.herdless.fleet.protocol.RelayStore.Batch;
import dev.herdless.fleet.protocol.RelayStore.Follower;
import dev.herdless.fleet.protocol.RelayStore.Head;
import dev.herdless.fleet.protocol.RelayStore.State;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Envelope;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * A follower's side of a relay. It takes bytes from the {@link RelayStore} only when the cache has asked for some, so it
 * buffers nothing, and its position tells the holder how fast this node's clients are. While the cache does not ask, it
 * reads no bytes now and then, to stay on the list of followers.
 *
 * <p>Any thread may call the methods of {@link RemoteBody}. The rest runs on the loop.
 */
final class RelayReader implements RemoteBody, Relays.Participant {
    /** Gives an envelope of the relay the form that the cache needs, unless it may have missed a purge. */
    interface Translator {
        /** @param writtenMillis when it was written to the relay, on this node's clock */
        Optional<Envelope> toEnvelope(Head head, long writtenMillis);
    }

    private final StoreClient client;
    private final FleetLoop loop;
    private final Clock clock;
    private final Relays relays;
    private final Follower follower;
    private final Translator translator;

    private long position;
    private boolean reading;

    /** False once a read has reached the end of the relay, until the next message or timer. */
    private boolean mayHaveMore = true;

    private @Nullable CompletableFuture<Part> asked;

    /** The part that ends the body, once it is known and every byte before it has been delivered. */
    private @Nullable Part last;

    RelayReader(
            StoreClient client, FleetLoop loop, Clock clock, Relays relays, Follower follower, Translator translator) {
        this.client = client;
        this.loop = loop;
        this.clock = clock;
        this.relays = relays;
        this.follower = follower;
        this.translator = translator;
    }

    void start() {
        relays.add(follower.token(), this);
    }

    @Override
    public CompletionStage<Part> next() {
        return loop.call(this::ask, Interrupted::new);
    }

    @Override
    public void close() {
        loop.run(this::interrupt);
    }

    @Override
    public void wake() {
        mayHaveMore = true;
        read();
    }

    @Override
    public CompletableFuture<?> interrupt() {
        return end(new Interrupted());
    }

    private CompletableFuture<Part> ask() {
        if (last != null) {
            return completedFuture(last);
        }
        CompletableFuture<Part> part = new CompletableFuture<>();
        asked = part;
        read();
        return part;
    }

    private void read() {
        if (reading || !mayHaveMore || last != null) {
            return;
        }
        reading = true;
        int maxBytes = asked == null ? 0 : relays.batchBytes();
        mayHaveMore = false;
        long sentMillis = clock.millis();
        client.send(store -> store.relays().read(follower, relays.leaseMillis(), position, maxBytes))
                .thenAccept(read -> received(read.batch(), maxBytes, sentMillis - read.ageMillis()))
                .exceptionally(failure -> {
                    client.logIfBug(failure);
                    interrupt();
                    return null;
                });
    }

    private void received(Batch batch, int maxBytes, long writtenMillis) {
        reading = false;
        byte[] bytes = batch.bytes();
        position += bytes.length;
        mayHaveMore |= bytes.length == maxBytes;
        if (bytes.length > 0) {
            deliver(new Bytes(bytes));
        }
        if (batch.state() != State.OPEN) {
            end(lastPart(batch, writtenMillis));
        } else if (asked != null) {
            read();
        }
    }

    private Part lastPart(Batch batch, long writtenMillis) {
        return switch (batch.state()) {
            case COMPLETE ->
                new Complete(Optional.ofNullable(batch.stored())
                        .flatMap(head -> translator.toEnvelope(head, writtenMillis))
                        .orElse(null));
            case BROKEN_OFF, TIMED_OUT -> new BrokenOff(batch.state() == State.TIMED_OUT);
            case OPEN, GONE -> new Interrupted();
        };
    }

    private CompletableFuture<?> end(Part part) {
        if (last != null) {
            return completedFuture(null);
        }
        last = part;
        relays.remove(follower.token(), this);
        deliver(part);
        return client.send(store -> store.relays().leave(follower));
    }

    private void deliver(Part part) {
        CompletableFuture<Part> waiting = asked;
        asked = null;
        if (waiting != null) {
            waiting.complete(part);
        }
    }
}
