package dev.herdless.budget;

import io.netty.channel.Channel;
import io.netty.channel.WriteBufferWaterMark;

/**
 * How much output may wait for one peer, in the kernel and in the channel. More costs memory if the peer stalls. Less
 * costs CPU time, because the event loop must come back more often.
 */
enum SendAllowance {
    /** While the budget is under pressure. */
    SMALL(16, 16, 16),
    USUAL(64, 64, 128),
    /** For a peer that has shown itself to be quick, while the budget has room to reserve all of it. */
    LARGE(1024, 64, 256);

    private static final int KIB = 1024;

    final int kernelBytes;
    final int pieceBytes;
    private final int channelBytes;

    SendAllowance(int kernelKib, int channelKib, int pieceKib) {
        this.kernelBytes = kernelKib * KIB;
        this.pieceBytes = pieceKib * KIB;
        this.channelBytes = channelKib * KIB;
    }

    /** What the kernel and the channel hold together for a peer that has stalled. */
    int totalBytes() {
        return kernelBytes + channelBytes + pieceBytes;
    }

    void applyTo(Channel channel) {
        KernelBuffers.limitUnsent(channel, kernelBytes);
        channel.config().setWriteBufferWaterMark(new WriteBufferWaterMark(channelBytes / 2, channelBytes));
    }
}
