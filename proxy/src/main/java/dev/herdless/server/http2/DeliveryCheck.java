package dev.herdless.server.http2;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Finds out how far a client has read. A client cannot open a stream's window before it has reached that stream's frames,
 * and on a busy connection those may wait behind megabytes for other streams. The acknowledgement of a PING shows that it
 * has read everything that was sent before (RFC 9113 §6.7).
 */
final class DeliveryCheck {
    /** Frames that are this old count as read, so that a client gains little by ignoring the PING. */
    private static final long MAX_DELAY_NANOS = SECONDS.toNanos(5);

    private final Http2Writer writer;
    private boolean awaitingAcknowledgement;
    private long pingedNanos;
    private long readUntilNanos;

    DeliveryCheck(Http2Writer writer) {
        this.writer = writer;
        this.readUntilNanos = writer.loop().ticker().nanoTime();
    }

    /** Sends a PING, unless one is under way. */
    void start(long nowNanos) {
        if (!awaitingAcknowledgement) {
            awaitingAcknowledgement = true;
            pingedNanos = nowNanos;
            writer.ping();
        }
    }

    void acknowledged() {
        if (awaitingAcknowledgement) {
            awaitingAcknowledgement = false;
            readUntilNanos = pingedNanos;
        }
    }

    /** The client has read the frames that were sent before this time. */
    long readUntilNanos(long nowNanos) {
        return nowNanos - Math.min(nowNanos - readUntilNanos, MAX_DELAY_NANOS);
    }
}
