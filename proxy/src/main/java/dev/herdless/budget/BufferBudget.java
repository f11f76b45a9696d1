package dev.herdless.budget;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.Body;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Bounds all memory that requests and responses take while they are in flight. There is one for the node. It is
 * thread-safe and has no lock.
 *
 * <p>Whoever holds bytes keeps a {@link Reservation} of that size. The sum gives the {@link Pressure}, which the rest of
 * the node acts on: it stops reading ahead, then refuses new work, then drops the clients that have stalled longest. A
 * hit that is sent at once holds nothing, and never touches the budget.
 *
 * <p>Most of what is counted is <em>buffers</em>: requests that wait, uploads, unsent output and what the kernel holds for
 * a socket. The rest is <em>bodies</em> that the store does not count: those that are still arriving, and those that a
 * slow client is reading after their entry was evicted.
 *
 * <p>{@linkplain Body#isLarge Large} bodies may take a quarter of the budget. Beyond that they borrow from the store, which
 * evicts entries to make room. That is fair, since each of them was an entry or is about to be one. So a few large
 * responses can all be kept, and do not cause other requests to be refused. Once the store has no more to lend, a large
 * body is refused. Other bodies may be on the heap, where the store has nothing to give, so they count like buffers.
 */
public final class BufferBudget {
    /** A reservation up to this size is never refused. The request that it belongs to has been admitted already. */
    public static final int ALWAYS_ALLOWED_BYTES = 32 * 1024;

    /** The store, as far as the budget needs it. */
    public interface Lender {
        /** The most that it can lend. Must not block. */
        long lendableBytes();

        /** How much of that the process lacks for now. Bodies keep what they have borrowed, but get no more of it. */
        long withheldBytes();

        /** Begins to evict entries until they leave room for {@link #borrowedBytes}. Must not block. */
        void makeRoom();
    }

    /** @param usedBytes does not include {@code borrowedBytes}, which the store has lent */
    public record Usage(long limitBytes, long usedBytes, long borrowedBytes, Map<Refusal, Long> refusals) {}

    private final long limitBytes;
    private final long bodyShareBytes;
    private final long maxBodyBytes;
    private final AtomicLong bufferBytes = new AtomicLong();
    private final AtomicLong outputBytes = new AtomicLong();
    private final AtomicLong largeBodyBytes = new AtomicLong();
    private final Map<Refusal, LongAdder> refusals = new EnumMap<>(Refusal.class);
    private volatile @Nullable Lender lender;

    /** @param storeBytes the size of the store. No single body may be larger than half of it */
    public BufferBudget(long limitBytes, long storeBytes) {
        this.limitBytes = limitBytes;
        this.bodyShareBytes = limitBytes / 4;
        this.maxBodyBytes = storeBytes / 2;
        for (Refusal refusal : Refusal.values()) {
            refusals.put(refusal, new LongAdder());
        }
    }

    public void borrowFrom(Lender store) {
        lender = store;
    }

    public long limitBytes() {
        return limitBytes;
    }

    public long usedBytes() {
        return bufferBytes.get() + outputBytes.get() + largeBodyBytes.get() - borrowedBytes();
    }

    /** How much of the store's memory bodies are using. */
    public long borrowedBytes() {
        long beyondShare = largeBodyBytes.get() - bodyShareBytes;
        return beyondShare <= 0 ? 0 : Math.min(beyondShare, lendableBytes());
    }

    /** Of large bodies that the store does not count, whether or not they have borrowed from it. */
    public long largeBodyBytes() {
        return largeBodyBytes.get();
    }

    public Pressure pressure() {
        return Pressure.of(usedBytes(), limitBytes);
    }

    /** How many bytes must be freed for the pressure to fall below this level. Not positive if it is below. */
    public long bytesOver(Pressure level) {
        return usedBytes() - level.fromBytes(limitBytes) + 1;
    }

    /** Whether new work may start, which it may below this level of pressure. If not, the refusal is counted. */
    public boolean admits(Refusal kind, Pressure refusedFrom) {
        boolean admitted = bytesOver(refusedFrom) <= 0;
        if (!admitted) {
            count(kind);
        }
        return admitted;
    }

    public void count(Refusal refusal) {
        requireNonNull(refusals.get(refusal)).increment();
    }

    public Usage usage() {
        Map<Refusal, Long> counts = new EnumMap<>(Refusal.class);
        refusals.forEach((refusal, count) -> counts.put(refusal, count.sum()));
        return new Usage(limitBytes, usedBytes(), borrowedBytes(), counts);
    }

    /** For a response's body. A large one must be in direct memory, and may take its room from the store. */
    public Reservation newReservation() {
        return new BodyReservation();
    }

    /** For any other memory. It does not grow into {@link Pressure#REFUSING}, unless it is small. */
    public Reservation newBufferReservation() {
        return new BufferReservation(bufferBytes);
    }

    /** For what a socket has yet to send. */
    Reservation newOutputReservation() {
        return new BufferReservation(outputBytes);
    }

    /**
     * Whether a large response may fill its socket. It waits only for other sockets' output, which is soon sent or
     * dropped. If it waited for any memory, it could wait for ever for the body that it is holding itself.
     */
    boolean hasRoomForOutput() {
        return pressure() != Pressure.EXHAUSTED || outputBytes.get() < limitBytes / 4;
    }

    /** Whether the budget allows a body that arrives in one piece. Nothing stays reserved. */
    public boolean canFit(int bytes) {
        if (bytes <= ALWAYS_ALLOWED_BYTES) {
            return true;
        }
        Reservation reservation = newReservation();
        boolean fits = reservation.growTo(bytes);
        reservation.release();
        return fits;
    }

    /**
     * A client has yet to take some of this body. It counts once, however many read it, and not at all while it is
     * stored. Reading is never refused, since the body exists already. The caller must hold the body.
     */
    public void beginReading(Body body) {
        changeHolders(body, 1, 0);
    }

    public void endReading(Body body) {
        changeHolders(body, -1, 0);
    }

    /** The store now holds and counts these bodies, once more. False, with no effect, if one of them has been freed. */
    public boolean beginStoring(List<Body> bodies) {
        for (int index = 0; index < bodies.size(); index++) {
            if (!bodies.get(index).retain()) {
                bodies.subList(0, index).forEach(Body::release);
                return false;
            }
        }
        for (Body body : bodies) {
            changeHolders(body, 0, 1);
            body.release();
        }
        return true;
    }

    public void endStoring(List<Body> bodies) {
        bodies.forEach(body -> changeHolders(body, 0, -1));
    }

    private void changeHolders(Body body, int moreReaders, int moreEntries) {
        int moreBytes = body.changeHolders(moreReaders, moreEntries);
        if (moreBytes != 0) {
            sumForBody(body.size()).addAndGet(moreBytes);
        }
    }

    private AtomicLong sumForBody(long bytes) {
        return Body.isLarge(bytes) ? largeBodyBytes : bufferBytes;
    }

    private long lendableBytes() {
        Lender store = lender;
        return store == null ? 0 : store.lendableBytes();
    }

    private long offeredBytes() {
        Lender store = lender;
        return store == null ? 0 : Math.max(0, store.lendableBytes() - store.withheldBytes());
    }

    /** One holder's share of the budget. Not thread-safe. */
    public abstract static sealed class Reservation {
        private final long maxBytes;
        private long bytes;

        private Reservation(long maxBytes) {
            this.maxBytes = Math.max(maxBytes, ALWAYS_ALLOWED_BYTES);
        }

        public final long bytes() {
            return bytes;
        }

        /** Grows the reservation to this total. Returns false, and changes nothing, if the budget does not allow it. */
        public final boolean growTo(long totalBytes) {
            long before = bytes;
            if (totalBytes <= before) {
                return true;
            }
            if (totalBytes > maxBytes) {
                return false;
            }
            // Count first and check afterwards, so that two threads cannot both take the last of the room.
            setTo(totalBytes);
            boolean allowed = totalBytes <= ALWAYS_ALLOWED_BYTES || confirm(totalBytes);
            if (!allowed) {
                setTo(before);
            }
            return allowed;
        }

        /** Sets the reservation to bytes that are held already, and so cannot be refused. */
        public final void setTo(long totalBytes) {
            if (totalBytes != bytes) {
                AtomicLong before = sumFor(bytes);
                AtomicLong after = sumFor(totalBytes);
                if (before == after) {
                    after.addAndGet(totalBytes - bytes);
                } else {
                    before.addAndGet(-bytes);
                    after.addAndGet(totalBytes);
                }
                bytes = totalBytes;
            }
        }

        public final void release() {
            setTo(0);
        }

        /** Where a reservation of this size is counted. */
        abstract AtomicLong sumFor(long totalBytes);

        /** Whether this total, which is counted already, may stay. */
        abstract boolean confirm(long totalBytes);
    }

    private final class BufferReservation extends Reservation {
        private final AtomicLong sum;

        BufferReservation(AtomicLong sum) {
            super(limitBytes);
            this.sum = sum;
        }

        @Override
        AtomicLong sumFor(long totalBytes) {
            return sum;
        }

        @Override
        boolean confirm(long totalBytes) {
            return bytesOver(Pressure.REFUSING) <= 0;
        }
    }

    private final class BodyReservation extends Reservation {
        private boolean refusedBefore;

        BodyReservation() {
            super(maxBodyBytes);
        }

        @Override
        AtomicLong sumFor(long totalBytes) {
            return sumForBody(totalBytes);
        }

        @Override
        boolean confirm(long totalBytes) {
            Lender store = lender;
            boolean fits = Body.isLarge(totalBytes)
                    ? largeBodyBytes.get() <= bodyShareBytes + offeredBytes()
                    : bytesOver(Pressure.HITS_ONLY) <= 0;
            if (fits && store != null && borrowedBytes() > 0) {
                store.makeRoom();
            } else if (!fits && !refusedBefore) {
                refusedBefore = true;
                count(Refusal.BODY);
            }
            return fits;
        }
    }
}
