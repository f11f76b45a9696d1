package dev.herdless.trace.otlp;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/**
 * Reads the one number that matters in a collector's {@code ExportTraceServiceResponse}. OpenTelemetry's exporter does not
 * read it, and one number is not worth a library for Protocol Buffers.
 */
final class ExportResponse {
    private static final int VARINT = 0;
    private static final int FIXED_64 = 1;
    private static final int LENGTH_PREFIXED = 2;
    private static final int FIXED_32 = 5;

    // A tag is a field's number, followed by three bits for its type.
    private static final int PARTIAL_SUCCESS = (1 << 3) | LENGTH_PREFIXED;
    private static final int REJECTED_SPANS = (1 << 3) | VARINT;

    private ExportResponse() {}

    /** Never negative. It is 0 if the body is not such a message, since some collectors respond with JSON or text. */
    static long rejectedSpans(byte[] body) {
        try {
            long rejected = 0;
            for (ByteBuffer in = ByteBuffer.wrap(body); in.hasRemaining(); ) {
                long tag = varint(in);
                if (tag == PARTIAL_SUCCESS) {
                    rejected = rejectedIn(take(in, varint(in)), rejected);
                } else {
                    skip(in, tag);
                }
            }
            return Math.max(0, rejected);
        } catch (BufferUnderflowException | IllegalArgumentException unreadable) {
            return 0;
        }
    }

    /** Of a field that occurs several times, the last value counts. */
    private static long rejectedIn(ByteBuffer partialSuccess, long earlier) {
        long rejected = earlier;
        while (partialSuccess.hasRemaining()) {
            long tag = varint(partialSuccess);
            if (tag == REJECTED_SPANS) {
                rejected = varint(partialSuccess);
            } else {
                skip(partialSuccess, tag);
            }
        }
        return rejected;
    }

    private static void skip(ByteBuffer in, long tag) {
        switch ((int) tag & 7) {
            case VARINT -> varint(in);
            case FIXED_64 -> take(in, Long.BYTES);
            case LENGTH_PREFIXED -> take(in, varint(in));
            case FIXED_32 -> take(in, Integer.BYTES);
            default -> throw new IllegalArgumentException("unknown type of field");
        }
    }

    private static ByteBuffer take(ByteBuffer in, long bytes) {
        if (bytes < 0 || bytes > in.remaining()) {
            throw new BufferUnderflowException();
        }
        ByteBuffer taken = in.slice(in.position(), (int) bytes);
        in.position(in.position() + (int) bytes);
        return taken;
    }

    private static long varint(ByteBuffer in) {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = in.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new IllegalArgumentException("a number is too long");
    }
}
