package dev.herdless.budget;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Counts one connection's buffers against the {@link BufferBudget}, and decides its {@link SendAllowance}. It is the
 * first handler of the pipeline, so it sees the bytes as TLS leaves them. Only the connection's event loop uses it.
 *
 * <p>Output that waits in the channel is counted as soon as the socket takes no more. What the kernel holds can only be
 * learned with a system call, which would cost a small hit too much. So the socket is <em>sampled</em>, shortly after a
 * good deal was written, reading was paused or more input is expected, and again for as long as it holds anything. The
 * pause between samples grows while they show no change. A peer that keeps up is therefore counted as nothing, and seldom
 * sampled.
 *
 * <p>The samples also show whether the peer is taking its output, which decides who is dropped first under pressure.
 * That takes a moment, in which thousands of clients could fill their sockets. So a large response also reads the kernel's
 * count after each piece, and under pressure it reserves its buffers when it begins.
 *
 * <p>The kernel limits only what it has not sent. What it has sent stays until the peer acknowledges it, and for a quick
 * peer that can be megabytes. So while other sockets exhaust the budget, a large response waits: on a new connection until
 * there is room, and on any other until its peer has caught up.
 */
public final class SocketMeter extends ChannelDuplexHandler {
    /** Less output than this is not worth a sample. */
    private static final int NOTABLE_BYTES = 8 * 1024;

    private static final long MIN_PAUSE_MILLIS = 25;
    private static final long MAX_PAUSE_MILLIS = 800;

    /** For this long, a peer is distant or busy, and not stalled, if it has been reading or has yet to acknowledge. */
    public static final long LONGEST_ROUND_TRIP_MILLIS = 1_000;

    /** A peer that takes this much between two samples is quick. */
    private static final int QUICK_BYTES = 256 * 1024;

    /** A peer that has taken this much is reading: it is more than fits in the buffers of one that never reads. */
    private static final int READING_BYTES = 512 * 1024;

    /** Which of the channel's user-defined writability flags holds a response back. */
    private static final int WAITING_FOR_BUDGET = 1;

    /** The writer learns that it must wait only after it has written one piece. */
    private static final int PIECE_BEFORE_WAITING_BYTES = 256;

    /** One piece is not enough to wait for, since a peer may delay acknowledging it until a second has come. */
    private static final int UNACKNOWLEDGED_BYTES = 2 * SendAllowance.SMALL.pieceBytes;

    /** How a large response stands with the budget, under pressure. */
    private enum Start {
        NOT_RESERVED,
        WAITING,
        /** Its buffers count as full until the next sample shows what they hold. */
        RESERVED
    }

    private final Channel channel;
    private final BufferBudget budget;
    private final BufferBudget.Reservation input;
    private final BufferBudget.Reservation output;
    private SendAllowance allowance = SendAllowance.USUAL;
    private KernelBuffers kernel = KernelBuffers.EMPTY;
    private Start start = Start.NOT_RESERVED;
    private long inputBytes;
    private boolean receiveBufferShrunk;
    private boolean stopped;

    private @Nullable ScheduledFuture<?> nextSample;
    private long pauseMillis = MIN_PAUSE_MILLIS;
    private boolean blockedSinceSample;
    private boolean quick;

    private long writtenBytes;
    private long writtenAtSample;
    private long takenBytes;
    /** How much had been handed to the kernel at the last check between samples. */
    private long handedAtCheck;

    private long outputStalledMillis;
    private boolean awaitsAcknowledgement;
    private long inputStalledMillis;

    private SocketMeter(Channel channel, BufferBudget budget) {
        this.channel = channel;
        this.budget = budget;
        this.input = budget.newBufferReservation();
        this.output = budget.newOutputReservation();
    }

    public static SocketMeter install(Channel channel, BufferBudget budget) {
        SocketMeter meter = new SocketMeter(channel, budget);
        channel.pipeline().addFirst(meter);
        return meter;
    }

    /** Bounds the kernel's buffer of a socket that this node opened, or of all that a listener will accept. */
    public static void limitKernelBuffer(Channel channel) {
        KernelBuffers.limitUnsent(channel, SendAllowance.USUAL.kernelBytes);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof ByteBuf bytes) {
            writtenBytes += bytes.readableBytes();
        }
        context.write(message, promise);
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        context.flush();
        if (!channel.isWritable()) {
            blockedSinceSample = true;
            count();
            sampleSoon();
        } else if (writtenBytes - writtenAtSample >= NOTABLE_BYTES) {
            checkAfterPiece();
            if (nextSample == null) {
                scheduleSample();
            }
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            outputStalledMillis = 0;
            count();
            checkAfterPiece();
        }
        context.fireChannelWritabilityChanged();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stop();
        context.fireChannelInactive();
    }

    /**
     * Starts the count of bytes toward the next check anew, so that a response of less than one piece costs no system call.
     * Its client has nearly always read the one before.
     */
    public void beginResponse() {
        handedAtCheck = writtenBytes;
    }

    /** Pauses or resumes reading. During a pause, input piles up in the kernel. */
    public void setReading(boolean reading) {
        if (reading != channel.config().isAutoRead()) {
            channel.config().setAutoRead(reading);
            inputStalledMillis = 0;
            if (!reading) {
                sampleSoon();
            }
        }
    }

    /** More input is on its way. It piles up in the kernel if the peer is quicker than this event loop. */
    public void expectMoreInput() {
        if (nextSample == null) {
            scheduleSample();
        }
    }

    /** Under pressure, limits how much input the kernel takes from a peer that has been quick. */
    public void boundInput() {
        if (!receiveBufferShrunk && budget.pressure() != Pressure.NONE) {
            receiveBufferShrunk = KernelBuffers.shrinkReceiveBuffer(channel);
        }
    }

    /** Whether {@link #boundInput} has taken effect. A new connection would then receive large bodies faster. */
    public boolean isInputBounded() {
        return receiveBufferShrunk;
    }

    /** Sets how much has been read but cannot be handled yet, such as a part of a request's head. */
    public void setBufferedInput(long bytes) {
        if (bytes != inputBytes) {
            inputBytes = bytes;
            count();
            if (bytes == 0) {
                inputStalledMillis = 0;
            } else {
                sampleSoon();
            }
        }
    }

    /** The most to write at once, of a body that is sent piece by piece. */
    public int pieceBytes() {
        adjustAllowance();
        if (allowance == SendAllowance.SMALL && start == Start.NOT_RESERVED) {
            reserveOrWait();
        }
        return start == Start.WAITING ? PIECE_BEFORE_WAITING_BYTES : allowance.pieceBytes;
    }

    /** What waits for the peer, in the channel and, as of the last sample, in the kernel. It falls as the peer reads. */
    public long unsentBytes() {
        return queuedBytes() + kernel.sendBytes();
    }

    /** Whether enough was written lately that the kernel may still hold much of it. */
    public boolean mayHoldOutput() {
        return kernel.sendBytes() > 0 || writtenBytes - writtenAtSample > SendAllowance.SMALL.kernelBytes;
    }

    /** For how long the peer is known to have taken none of its output. */
    public long outputStalledMillis() {
        boolean pausesBriefly = takenBytes >= READING_BYTES && outputStalledMillis < LONGEST_ROUND_TRIP_MILLIS;
        return awaitsAcknowledgement || pausesBriefly ? 0 : outputStalledMillis;
    }

    /** For how long input is known to have waited, unread or incomplete. */
    public long inputStalledMillis() {
        return inputStalledMillis;
    }

    /** Makes the coming close a TCP reset. After a normal close, the kernel would keep the unsent output. */
    public void discardOutputOnClose() {
        if (channel.isActive()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
        }
    }

    /** Returns the connection's share to the budget, because it is being closed. */
    public void stop() {
        stopped = true;
        input.release();
        output.release();
        if (nextSample != null) {
            nextSample.cancel(false);
        }
    }

    private void checkAfterPiece() {
        long handedBytes = writtenBytes - queuedBytes();
        if (handedBytes - handedAtCheck >= allowance.pieceBytes) {
            handedAtCheck = handedBytes;
            kernel = KernelBuffers.of(channel);
            count();
            adjustAllowance();
            // A new connection waits only from pieceBytes(). Here its output may be small hits, which must go on.
            if (!isNew() && mustWait()) {
                reserveOrWait();
                sampleSoon();
            }
        }
    }

    private boolean mustWait() {
        return (isNew() || kernel.sendBytes() >= UNACKNOWLEDGED_BYTES) && !budget.hasRoomForOutput();
    }

    private boolean isNew() {
        return writtenBytes < UNACKNOWLEDGED_BYTES;
    }

    private void reserveOrWait() {
        start = mustWait() ? Start.WAITING : Start.RESERVED;
        ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
        if (queue != null) {
            queue.setUserDefinedWritability(WAITING_FOR_BUDGET, start != Start.WAITING);
        }
        count();
        if (nextSample == null) {
            scheduleSample();
        }
    }

    private void sampleSoon() {
        if (nextSample != null && pauseMillis > MIN_PAUSE_MILLIS) {
            nextSample.cancel(false);
            nextSample = null;
        }
        if (nextSample == null) {
            pauseMillis = MIN_PAUSE_MILLIS;
            scheduleSample();
        }
    }

    private void scheduleSample() {
        if (!stopped) {
            nextSample = channel.eventLoop().schedule(this::sample, pauseMillis, MILLISECONDS);
        }
    }

    private void sample() {
        nextSample = null;
        KernelBuffers before = kernel;
        kernel = KernelBuffers.of(channel);
        long newlyTaken = Math.max(0, writtenBytes - unsentBytes() - takenBytes);
        boolean inputWaits = inputBytes > 0 || !channel.config().isAutoRead();
        takenBytes += newlyTaken;
        writtenAtSample = writtenBytes;
        outputStalledMillis = newlyTaken > 0 || unsentBytes() == 0 ? 0 : outputStalledMillis + pauseMillis;
        awaitsAcknowledgement = outputStalledMillis > 0
                && outputStalledMillis < LONGEST_ROUND_TRIP_MILLIS
                && KernelBuffers.awaitsAcknowledgement(channel);
        inputStalledMillis = inputWaits ? inputStalledMillis + pauseMillis : 0;
        quick = newlyTaken >= QUICK_BYTES && (blockedSinceSample || allowance == SendAllowance.LARGE);
        blockedSinceSample = false;
        pauseMillis = kernel.equals(before) ? Math.min(2 * pauseMillis, MAX_PAUSE_MILLIS) : MIN_PAUSE_MILLIS;
        adjustAllowance();
        if (start == Start.WAITING) {
            reserveOrWait();
        } else {
            start = Start.NOT_RESERVED;
            count();
        }
        if (kernel.receiveBytes() > 0) {
            boundInput();
        }
        if (nextSample == null && inputWaits) {
            scheduleSample();
        }
    }

    private void adjustAllowance() {
        SendAllowance next = chooseAllowance();
        if (next != allowance) {
            allowance = next;
            next.applyTo(channel);
            count();
        }
    }

    private SendAllowance chooseAllowance() {
        if (budget.bytesOver(Pressure.THROTTLING) > 0) {
            return quick && budget.bytesOver(Pressure.REFUSING) <= 0 ? SendAllowance.USUAL : SendAllowance.SMALL;
        }
        boolean affordable = allowance == SendAllowance.LARGE || budget.usedBytes() < budget.limitBytes() / 4;
        return quick && affordable ? SendAllowance.LARGE : SendAllowance.USUAL;
    }

    /** Whatever is counted is also sampled again, so no count outlives its bytes for long. */
    private void count() {
        if (!stopped) {
            boolean countsAsFull = allowance == SendAllowance.LARGE || start == Start.RESERVED;
            output.setTo(Math.max(unsentBytes(), countsAsFull ? allowance.totalBytes() : 0));
            input.setTo(kernel.receiveBytes() + inputBytes);
            if (nextSample == null && output.bytes() + input.bytes() > 0) {
                scheduleSample();
            }
        }
    }

    private long queuedBytes() {
        ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
        return queue == null ? 0 : Math.max(0, queue.totalPendingWriteBytes() - queue.currentProgress());
    }
}
