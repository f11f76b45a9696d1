package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.RelayStore.Batch;
import dev.herdless.fleet.protocol.RelayStore.Head;
import dev.herdless.fleet.protocol.RelayStore.Offer;
import dev.herdless.fleet.protocol.RelayStore.State;
import dev.herdless.store.Envelope;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The lease holder's side of a relay: it copies a growing body into the {@link RelayStore} while other nodes follow it.
 *
 * <p>Without followers it only keeps the offer alive, and has no reader on the body, because a reader would keep the
 * fetch going. That ends with the lease. With followers it goes on to the end of the body, whatever becomes of the lease.
 *
 * <p>A body that is kept is limited in size, so it is written as fast as it comes, and stays whole for late followers. Any
 * other body may be endless. It is written only a little ahead of the fastest follower, and trimmed some way behind it.
 *
 * <p>One command is in flight at a time, and each names the position that it continues from. A write that fails ends the
 * relay, since its outcome is unknown.
 */
final class RelayWriter implements Relays.Participant {
    /** A body that ends within this time costs no command. After a write, small chunks gather for as long. */
    private static final long PAUSE_MILLIS = 10;

    /** Several batches, so that the read that makes room always leaves bytes waiting, and so wakes this writer. */
    private static final long READ_AHEAD_BYTES = 1024 * 1024;

    /** How far a follower may fall behind the fastest. */
    private static final long WINDOW_BYTES = 8 * 1024 * 1024;

    private enum Phase {
        IDLE,
        /** A command is in flight, or the pause after it has not passed. */
        BUSY,
        /** The same, and another command is due afterwards. */
        BUSY_AND_WOKEN,
        ENDED
    }

    private final StoreClient client;
    private final FleetLoop loop;
    private final Relays relays;
    private final Function<Envelope, Optional<Head>> toHead;
    private final Ticket ticket;
    private final long nonce;
    private final Envelope head;
    private final GrowingBody body;

    private Phase phase = Phase.BUSY_AND_WOKEN;
    private boolean offering = true;
    private GrowingBody.@Nullable Reader reader;
    private boolean timedOut;
    private boolean interrupted;
    private long fastestFollower;
    private @Nullable Envelope stored;

    /** @param toHead gives an envelope's form in the store, unless a gap has made that impossible */
    RelayWriter(
            StoreClient client,
            FleetLoop loop,
            Relays relays,
            Function<Envelope, Optional<Head>> toHead,
            Ticket ticket,
            long nonce,
            Envelope head,
            GrowingBody body) {
        this.client = client;
        this.loop = loop;
        this.relays = relays;
        this.toHead = toHead;
        this.ticket = ticket;
        this.nonce = nonce;
        this.head = head;
        this.body = body;
    }

    void start() {
        relays.add(ticket.token(), this);
        loop.after(PAUSE_MILLIS, this::resume);
    }

    /** The lease has ended or is about to. Only those that have begun to follow are still served. */
    void stopOffering() {
        offering = false;
        if (reader == null) {
            end();
        }
    }

    /** Whether this node has had a gap since the fetch began. */
    boolean predatesGap() {
        return toHead.apply(head).isEmpty();
    }

    /** Whether the relay ended before its body did, because the store failed or the body is no longer kept. */
    boolean wasInterrupted() {
        return interrupted;
    }

    /** The fetch has failed with this status, and the body is about to be broken off. */
    void failed(int status) {
        timedOut = status == HttpResponseStatus.GATEWAY_TIMEOUT.code();
    }

    /** The store has taken this envelope under the lease. */
    void stored(Envelope envelope) {
        stored = envelope;
    }

    @Override
    public void wake() {
        if (phase == Phase.IDLE) {
            phase = Phase.BUSY;
            if (reader == null) {
                offer();
            } else {
                write(reader);
            }
        } else if (phase == Phase.BUSY) {
            phase = Phase.BUSY_AND_WOKEN;
        }
    }

    @Override
    public CompletableFuture<?> interrupt() {
        if (phase == Phase.ENDED) {
            return completedFuture(null);
        }
        interrupted = true;
        end();
        return client.send(store -> store.relays().delete(ticket));
    }

    private void offer() {
        Optional<Offer> offer = toHead.apply(head)
                .map(shared -> new Offer(shared, head.key().vary(), head.key().digest()));
        if (offer.isEmpty() || !body.isKept()) {
            interrupt();
            return;
        }
        CompletableFuture<Boolean> wanted = client.send(
                        store -> store.relays().offer(ticket, nonce, relays.leaseMillis(), offer.get()))
                .exceptionally(failure -> {
                    // Nobody depends on an offer yet, so the timer may simply try again.
                    client.logIfBug(failure);
                    return false;
                });
        onReply(wanted, isWanted -> {
            if (isWanted) {
                fastestFollower = 0;
                reader = body.open(0, loop::run);
                reader.listen(this::wake);
                wake();
            }
            resume();
        });
    }

    private void write(GrowingBody.Reader from) {
        long position = from.position();
        long limit = limit(position);
        byte[] bytes = take(from, limit);
        State state = switch (from.state()) {
            case GROWING -> State.OPEN;
            case COMPLETE -> State.COMPLETE;
            case BROKEN_OFF -> timedOut ? State.TIMED_OUT : State.BROKEN_OFF;
            case LEFT_BEHIND -> State.GONE;
        };
        if (state == State.GONE) {
            interrupt();
            return;
        }
        Head storedHead =
                state == State.COMPLETE && stored != null ? toHead.apply(stored).orElse(null) : null;
        Batch batch = new Batch(bytes, state, storedHead);
        long keepFrom = body.isKept() ? 0 : Math.max(0, fastestFollower - WINDOW_BYTES);
        onReply(
                client.send(
                        store -> store.relays().write(ticket, nonce, relays.leaseMillis(), position, batch, keepFrom)),
                fastest -> written(state, position + bytes.length, limit, fastest));
    }

    private void written(State state, long position, long limit, OptionalLong fastest) {
        if (state != State.OPEN || (fastest.isEmpty() && !offering)) {
            end();
        } else if (fastest.isEmpty()) {
            closeReader();
            wake();
            resume();
        } else {
            fastestFollower = fastest.getAsLong();
            if (position < limit) {
                loop.after(PAUSE_MILLIS, this::resume);
                return;
            }
            if (position < limit(position)) {
                wake();
            }
            resume();
        }
    }

    /** Where a batch that starts at this position must end. */
    private long limit(long position) {
        long fullBatch = position + relays.batchBytes();
        return body.isKept() ? fullBatch : Math.min(fullBatch, fastestFollower + READ_AHEAD_BYTES);
    }

    private static byte[] take(GrowingBody.Reader from, long limit) {
        ByteBuf bytes = Unpooled.buffer();
        for (ByteBuf piece = from.next(limit); piece != null; piece = from.next(limit)) {
            bytes.writeBytes(piece);
            piece.release();
        }
        byte[] taken = ByteBufUtil.getBytes(bytes);
        bytes.release();
        return taken;
    }

    private <T> void onReply(CompletableFuture<T> command, Consumer<T> next) {
        command.thenAccept(reply -> {
                    if (phase != Phase.ENDED) {
                        next.accept(reply);
                    }
                })
                .exceptionally(failure -> {
                    client.logIfBug(failure);
                    interrupt();
                    return null;
                });
    }

    private void resume() {
        if (phase == Phase.BUSY) {
            phase = Phase.IDLE;
        } else if (phase == Phase.BUSY_AND_WOKEN) {
            phase = Phase.IDLE;
            wake();
        }
    }

    private void end() {
        phase = Phase.ENDED;
        relays.remove(ticket.token(), this);
        closeReader();
    }

    private void closeReader() {
        if (reader != null) {
            reader.close();
            reader = null;
        }
    }
}
