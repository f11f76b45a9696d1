package dev.herdless.store;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.http.Body;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A body that is read while it is still arriving. One event loop writes it. Any number of readers, on any loops, take its
 * bytes at their own pace. This object's monitor guards its state, and listeners are never called while it is held.
 *
 * <p>Normally the body is <em>kept</em>: every byte stays, so that a reader can start late, and the finished body can be
 * stored. The writer never waits for a reader then. The bytes count once against the budget, however many read them.
 *
 * <p>A body that turns out too large is no longer kept. Only a <em>window</em> of it stays, from the slowest reader to the
 * newest byte. The writer must then ask for the {@link #demand} before it takes in more.
 *
 * <p>Added bytes reach readers only when they are {@linkplain #publish published}. That lets the writer hold back the last
 * ones until the entry is stored, so that a client that has the whole body finds the entry with its next request.
 *
 * <p>The writer must end with {@link #complete} or {@link #breakOff}. The bytes are released when it has, and the last
 * reader is closed.
 */
public final class GrowingBody {
    /** A client's connection copies what it is given, so a stalled client is given only this much at a time. */
    private static final int PIECE_BYTES = 64 * 1024;

    /** How far a body that is not kept is read ahead of its fastest reader. */
    private static final int READ_AHEAD_BYTES = 64 * 1024;

    /** How far the slowest reader may be behind, if the budget allows. */
    private static final int WINDOW_BYTES = 4 * 1024 * 1024;

    /** What a reader can expect once it has taken all that is there. */
    public enum State {
        GROWING,
        COMPLETE,
        BROKEN_OFF,
        /** The window has moved on without this reader. */
        LEFT_BEHIND
    }

    /** What the readers of a body that is not kept need from its writer. */
    public enum Demand {
        MORE,
        /** Even the fastest reader has enough for now. */
        ENOUGH,
        /** The fastest reader wants more, but the window is full because others are behind. */
        BLOCKED,
        NO_READERS
    }

    private final BufferBudget budget;
    private final BufferBudget.Reservation reservation;

    /** For what is added to a window. That is on the heap, so it cannot borrow from the store. */
    private final BufferBudget.Reservation windowReservation;

    private final Set<Reader> readers = new LinkedHashSet<>();

    // Exactly one of these two holds the bytes.
    private @Nullable KeptBytes kept;
    private @Nullable BodyWindow window;

    private State state = State.GROWING;
    private long size;
    private long published;
    private @Nullable Runnable onDemandChange;

    /** @param expectedBytes negative if it is not known */
    public GrowingBody(BufferBudget budget, long expectedBytes) {
        this.budget = budget;
        this.reservation = budget.newReservation();
        this.windowReservation = budget.newBufferReservation();
        this.kept = new KeptBytes(expectedBytes);
    }

    /** The rest of a body, from this position on. It is not kept. */
    public static GrowingBody from(long position, BufferBudget budget) {
        GrowingBody rest = new GrowingBody(budget, 0);
        rest.kept = null;
        rest.window = new BodyWindow(position, Body.EMPTY);
        rest.size = position;
        rest.published = position;
        return rest;
    }

    /** How many bytes have been added, whether or not they are published or still here. */
    public synchronized long size() {
        return size;
    }

    public synchronized boolean isKept() {
        return window == null;
    }

    public synchronized boolean isBrokenOff() {
        return state == State.BROKEN_OFF;
    }

    public synchronized boolean hasReaders() {
        return !readers.isEmpty();
    }

    /** Whether there is room for keeping this many bytes in all. */
    public synchronized boolean reserve(long totalBytes) {
        return (kept == null || !kept.isOutOfMemory()) && reservation.growTo(totalBytes);
    }

    /** Copies the readable bytes. */
    public synchronized void add(ByteBuf part) {
        if (state == State.BROKEN_OFF) {
            return;
        }
        size += part.readableBytes();
        if (window != null) {
            window.add(part);
        } else {
            requireNonNull(kept).add(part);
        }
    }

    public void publish() {
        synchronized (this) {
            if (published == size) {
                return;
            }
            published = size;
        }
        wakeReaders();
    }

    /** Everything that has been added. Nothing more may be added. Only for a body that is kept. It is held until this one ends. */
    public synchronized Body build() {
        return requireNonNull(kept).build();
    }

    /** Publishes the last bytes. A kept body no longer counts against the budget, unless a client is still reading it. */
    public void complete() {
        synchronized (this) {
            published = size;
            if (isKept()) {
                build();
            }
        }
        end(State.COMPLETE);
    }

    /** Readers get no more bytes, not even those that were published. */
    public void breakOff() {
        end(State.BROKEN_OFF);
    }

    public synchronized void stopKeeping() {
        if (kept != null) {
            window = new BodyWindow(0, kept.build());
            kept.releaseWhole();
            kept = null;
            countWindow(window);
        }
    }

    /**
     * Frees what every reader has taken, and says whether to add more. Only for a body that is not kept.
     *
     * @param onChange unless the result is {@code MORE}, it runs once, on any thread, when a reader moves or leaves
     */
    public synchronized Demand demand(Runnable onChange) {
        long slowest = published;
        long fastest = 0;
        for (Reader reader : readers) {
            slowest = Math.min(slowest, reader.position);
            fastest = Math.max(fastest, reader.position);
        }
        BodyWindow held = requireNonNull(window);
        held.discardBefore(slowest);
        countWindow(held);
        Demand demand;
        if (readers.isEmpty()) {
            demand = Demand.NO_READERS;
        } else if (size - fastest >= READ_AHEAD_BYTES) {
            demand = Demand.ENOUGH;
        } else if (size - slowest < READ_AHEAD_BYTES
                || (held.weight() < WINDOW_BYTES && budget.pressure() == Pressure.NONE)) {
            demand = Demand.MORE;
        } else {
            demand = Demand.BLOCKED;
        }
        onDemandChange = demand == Demand.MORE ? null : onChange;
        return demand;
    }

    /**
     * Makes room in a full window, by giving up readers in its older half.
     *
     * @param stoppedForCalls in how many calls in a row such a reader must not have moved. With 0, being slow is enough
     */
    public void leaveSlowReadersBehind(int stoppedForCalls) {
        List<Reader> slow;
        synchronized (this) {
            long middle = Math.min((requireNonNull(window).start() + size) / 2, size - READ_AHEAD_BYTES + 1);
            readers.forEach(Reader::noteWhetherMoved);
            slow = readers.stream()
                    .filter(reader -> reader.position < middle && reader.timesUnmoved >= stoppedForCalls)
                    .toList();
            for (Reader reader : slow) {
                reader.leftBehind = true;
                readers.remove(reader);
            }
        }
        slow.forEach(reader -> reader.loop.execute(reader::notifyListener));
    }

    /**
     * A reader at this position. The caller must close it. It is {@link State#LEFT_BEHIND} if those bytes are gone.
     *
     * @param loop the only thread that may use the reader
     */
    public synchronized Reader open(long position, Executor loop) {
        Reader reader = new Reader(position, loop);
        reader.leftBehind = window != null
                ? position < window.start()
                : !requireNonNull(kept).hold();
        if (!reader.leftBehind) {
            readers.add(reader);
        }
        return reader;
    }

    private void end(State last) {
        synchronized (this) {
            if (state != State.GROWING) {
                return;
            }
            state = last;
            releaseIfDone();
            // A stalled reader has not asked to be woken, but must let go of the bytes too.
            readers.forEach(reader -> reader.waiting = true);
        }
        wakeReaders();
    }

    private void releaseIfDone() {
        if (state == State.GROWING) {
            return;
        }
        if (kept != null) {
            kept.discardUnfinished();
            if (readers.isEmpty()) {
                kept.releaseWhole();
            }
        } else if (readers.isEmpty()) {
            requireNonNull(window).discardBefore(size);
        }
        if (isKept() || readers.isEmpty()) {
            reservation.release();
            windowReservation.release();
        }
    }

    private void countWindow(BodyWindow held) {
        reservation.setTo(held.firstBodyBytes());
        windowReservation.setTo(held.weight() - held.firstBodyBytes());
    }

    private void wakeReaders() {
        List<Reader> woken;
        synchronized (this) {
            if (readers.isEmpty()) {
                return;
            }
            woken = readers.stream().filter(reader -> reader.waiting).toList();
            woken.forEach(reader -> reader.waiting = false);
        }
        woken.forEach(reader -> reader.loop.execute(reader::notifyListener));
    }

    private void demandChanged() {
        Runnable writer;
        synchronized (this) {
            writer = onDemandChange;
            onDemandChange = null;
        }
        if (writer != null) {
            writer.run();
        }
    }

    /** One position in the body. */
    public final class Reader {
        private final Executor loop;
        private @Nullable Runnable listener;

        // Guarded by the body's monitor.
        private long position;
        private boolean waiting;
        private boolean leftBehind;
        private long notedPosition = -1;
        private int timesUnmoved;

        private Reader(long position, Executor loop) {
            this.position = position;
            this.loop = loop;
        }

        /**
         * @param onChange runs on the loop when the body ends, when the reader is left behind, and when bytes are
         *     published after {@link #requestNotice}, or after {@link #next} found none
         */
        public void listen(Runnable onChange) {
            listener = onChange;
        }

        public GrowingBody body() {
            return GrowingBody.this;
        }

        public long position() {
            synchronized (GrowingBody.this) {
                return position;
            }
        }

        /** Skips forward, perhaps to bytes that have not come yet. */
        public void skipTo(long later) {
            synchronized (GrowingBody.this) {
                position = later;
            }
            demandChanged();
        }

        /** The next bytes before position {@code limit}, which the caller must release. Null if there are none for now. */
        public @Nullable ByteBuf next(long limit) {
            ByteBuf piece;
            synchronized (GrowingBody.this) {
                if (leftBehind || state == State.BROKEN_OFF || position >= limit) {
                    return null;
                }
                waiting = position >= published;
                if (waiting) {
                    return null;
                }
                long to = Math.min(Math.min(published, limit), position + PIECE_BYTES);
                piece = window != null
                        ? window.piece(position, to)
                        : requireNonNull(kept).piece((int) position, (int) to);
                position += piece.readableBytes();
            }
            demandChanged();
            return piece;
        }

        /** Asks that the listener be told of the next bytes, whatever the position. */
        public void requestNotice() {
            synchronized (GrowingBody.this) {
                waiting = true;
            }
        }

        /** Whether the body has at least this many published bytes. */
        public boolean hasArrived(long bytes) {
            synchronized (GrowingBody.this) {
                return published >= bytes;
            }
        }

        /** {@code COMPLETE} only once this reader has taken every byte. */
        public State state() {
            synchronized (GrowingBody.this) {
                if (leftBehind) {
                    return State.LEFT_BEHIND;
                }
                return state == State.COMPLETE && position < size ? State.GROWING : state;
            }
        }

        /** The whole body, once it is complete, if it was kept. It is held until this reader is closed. */
        public @Nullable Body whole() {
            synchronized (GrowingBody.this) {
                return state == State.COMPLETE && !leftBehind && kept != null ? kept.whole() : null;
            }
        }

        public void close() {
            listener = null;
            synchronized (GrowingBody.this) {
                readers.remove(this);
                releaseIfDone();
            }
            demandChanged();
        }

        private void noteWhetherMoved() {
            timesUnmoved = position == notedPosition ? timesUnmoved + 1 : 0;
            notedPosition = position;
        }

        private void notifyListener() {
            if (listener != null) {
                listener.run();
            }
        }
    }
}
