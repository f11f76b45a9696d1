package dev.herdless.server.http2;

import dev.herdless.http.HeadBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.Arrays;

/**
 * Turns a head from the form that it is stored in, HTTP/1.1's, into HPACK (RFC 7541) in one pass. Every field is a
 * literal: that takes no object and no table per connection, and no secret shares a table with another's text (§7.1).
 */
final class HpackWriter {
    private static final FastThreadLocal<HpackWriter> OF_THREAD = new FastThreadLocal<>() {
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
     * This thread's block, emptied.
     *
     * @param first whether it is its connection's first, which tells the client that it needs no table (§6.3)
     */
    static HpackWriter take(boolean first) {
        HpackWriter block = OF_THREAD.get();
        block.length = 0;
        if (first) {
            block.put(NO_DYNAMIC_TABLE);
        }
        return block;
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
        // A line grows by at most five bytes, and has at least five.
        int most = length + 2 * (end - start);
        if (most > bytes.length) {
            bytes = Arrays.copyOf(bytes, most);
            if (most > HeadBuffer.LARGEST_KEPT_BYTES) {
                OF_THREAD.remove();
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

    /** §5.1, with a prefix of seven bits. */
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
