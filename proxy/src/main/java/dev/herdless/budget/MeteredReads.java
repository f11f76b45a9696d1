package dev.herdless.budget;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;

/**
 * Reserves a socket's read buffer before it is allocated, and makes it smaller under pressure. With io_uring, thousands of
 * sockets can each have a read under way at once. Small buffers, which are all that a hit needs, are not counted.
 */
@SuppressWarnings("deprecation") // Netty's own interface still returns the deprecated Handle.
public final class MeteredReads extends RecvByteBufAllocator.DelegatingHandle
        implements RecvByteBufAllocator.ExtendedHandle {
    private static final int SMALL_BYTES = 2 * 1024;
    private static final int THROTTLED_BYTES = 16 * 1024;

    private final BufferBudget budget;
    private final int smallestBytes;
    private final BufferBudget.Reservation reservation;

    private MeteredReads(RecvByteBufAllocator.Handle usual, BufferBudget budget, int smallestBytes) {
        super(usual);
        this.budget = budget;
        this.smallestBytes = smallestBytes;
        this.reservation = budget.newBufferReservation();
    }

    /** Call it before the channel's first read. */
    public static void installForClient(Channel channel, BufferBudget budget) {
        install(channel, budget, SMALL_BYTES);
    }

    /** Reads from an origin never become small, since a response frees its memory only once all of it has been read. */
    public static void installForOrigin(Channel channel, BufferBudget budget) {
        install(channel, budget, THROTTLED_BYTES);
    }

    private static void install(Channel channel, BufferBudget budget, int smallestBytes) {
        RecvByteBufAllocator usual = channel.config().getRecvByteBufAllocator();
        MeteredReads reads = new MeteredReads(usual.newHandle(), budget, smallestBytes);
        channel.config().setRecvByteBufAllocator(() -> reads);
        channel.closeFuture().addListener(closed -> reads.reservation.release());
    }

    @Override
    public ByteBuf allocate(ByteBufAllocator allocator) {
        int bytes = guess();
        if (bytes > SMALL_BYTES) {
            bytes = switch (budget.pressure()) {
                case NONE -> bytes;
                case THROTTLING, REFUSING -> Math.min(bytes, THROTTLED_BYTES);
                case HITS_ONLY, EXHAUSTED -> Math.min(bytes, smallestBytes);
            };
            reservation.setTo(bytes);
        }
        return allocator.ioBuffer(bytes);
    }

    @Override
    public void lastBytesRead(int bytes) {
        reservation.release();
        super.lastBytesRead(bytes);
    }

    @Override
    public void readComplete() {
        reservation.release();
        super.readComplete();
    }

    @Override
    public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
        return ((RecvByteBufAllocator.ExtendedHandle) delegate()).continueReading(maybeMoreData);
    }
}
