package dev.herdless.server.http2;

import dev.herdless.http.HeadBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.Arrays;

/**
 * Converts a response head from its stored form, which is HTTP/1.1 text, to an HPACK block (RFC 7541) in one pass.
 *
 * <p>Every field is written as a literal, without the dynamic table. That makes heads larger, but needs no allocation
 * and no state per connection. It also rules out attacks that guess a secret from how well it compresses (§7.1).
 */
final class HpackWriter {
    private static final FastThreadLocal<HpackWriter> PER_THREAD = new FastThreadLocal<>() {
        @Override
        protected HpackWriter initialValue() {
            return new HpackWriter();
        }
    };

    private static final int NO_DYNAMIC_TABLE = 0x20;
    private static final int STATUS_200 = 0x88;
    private static final int STATUS_WITH_VALUE = 0x08;
    private static final int NAME_AND_VALUE = 0x00;
    private static final int LONGEST_SHORT_LENGTH = 0x7f;

    private byte[] bytes = new byte[1024];
    private int length;

    private HpackWriter() {}

    /**
     * Returns this thread's writer, emptied.
     *
     * @param first whether this is the connection's first block, which sets the dynamic table's size to zero (§6.3)
     */
    static HpackWriter take(boolean first) {
        HpackWriter writer = PER_THREAD.get();
        writer.length = 0;
        if (first) {
            writer.put(NO_DYNAMIC_TABLE);
        }
        return writer;
    }

    HpackWriter status(int status) {
        if (status == 200) {
            put(STATUS_200);
        } else {
            put(STATUS_WITH_VALUE);
            put(3);
            put('0' + status / 100);
            put('0' + status / 10 % 10);
            put('0' + status % 10);
        }
        return this;
    }

    /** @param text a status line, which is skipped, and field lines */
    HpackWriter head(byte[] text, int end) {
        return fields(text, find(text, 0, '\n') + 1, end);
    }

    /** @param text lines of a name, a colon, a space, a value and CRLF */
    HpackWriter fields(byte[] text, int start, int end) {
        // Twice the input is enough: a line has at least five bytes, and grows by at most five.
        int neededBytes = length + 2 * (end - start);
        if (neededBytes > bytes.length) {
            bytes = Arrays.copyOf(bytes, neededBytes);
            if (neededBytes > HeadBuffer.LARGEST_KEPT_BYTES) {
                PER_THREAD.remove();
            }
        }
        for (int at = start; at < end; ) {
            int colon = find(text, at, ':');
            int valueAt = colon + ": ".length();
            int lineEnd = find(text, valueAt, '\r');
            put(NAME_AND_VALUE);
            putLength(colon - at);
            for (; at < colon; at++) {
                put(AsciiString.toLowerCase((char) text[at]));
            }
            putLength(lineEnd - valueAt);
            System.arraycopy(text, valueAt, bytes, length, lineEnd - valueAt);
            length += lineEnd - valueAt;
            at = lineEnd + "\r\n".length();
        }
        return this;
    }

    int length() {
        return length;
    }

    void copyTo(ByteBuf out, int from, int count) {
        out.writeBytes(bytes, from, count);
    }

    private static int find(byte[] text, int from, char wanted) {
        int at = from;
        while (text[at] != wanted) {
            at++;
        }
        return at;
    }

    /** Writes an integer with a 7-bit prefix (§5.1). */
    private void putLength(int count) {
        if (count < LONGEST_SHORT_LENGTH) {
            put(count);
            return;
        }
        put(LONGEST_SHORT_LENGTH);
        int rest = count - LONGEST_SHORT_LENGTH;
        for (; rest >= 0x80; rest >>>= 7) {
            put(rest | 0x80);
        }
        put(rest);
    }

    private void put(int octet) {
        bytes[length++] = (byte) octet;
    }
}
