package dev.herdless.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A reusable buffer for building an HTTP/1.1 head, one byte per character, which is then copied out in one piece. */
public final class HeadBuffer {
    /** A buffer that grows beyond this is not reused, so that one huge head does not hold memory for ever. */
    public static final int LARGEST_KEPT_BYTES = 256 * 1024;

    private static final FastThreadLocal<HeadBuffer> PER_THREAD = new FastThreadLocal<>() {
        @Override
        protected HeadBuffer initialValue() {
            return new HeadBuffer();
        }
    };

    private byte[] bytes = new byte[128];
    private int length;

    HeadBuffer() {}

    /** Returns this thread's buffer, emptied. Copy the result out before calling code that might also take it. */
    public static HeadBuffer take() {
        HeadBuffer buffer = PER_THREAD.get();
        buffer.length = 0;
        return buffer;
    }

    /** The status line and fields, without the blank line that ends them. */
    public HeadBuffer head(ResponseHead head) {
        return text("HTTP/1.1 ")
                .number(head.status())
                .character(' ')
                .text(head.reason())
                .endLine()
                .fields(head.fields());
    }

    public HeadBuffer head(EncodedHead head) {
        return bytes(head.bytes());
    }

    public HeadBuffer fields(Fields fields) {
        for (int i = 0; i < fields.size(); i++) {
            field(fields.name(i), fields.value(i));
        }
        return this;
    }

    public HeadBuffer field(FieldName name, String value) {
        return bytes(name.bytes()).character(':').character(' ').text(value).endLine();
    }

    /** Writes nothing for null. */
    public HeadBuffer cacheStatus(@Nullable CacheStatus status) {
        return status == null ? this : status.writeTo(text("Cache-Status: ")).endLine();
    }

    @SuppressWarnings("deprecation") // The one way to copy a string's bytes with no array in between.
    public HeadBuffer text(String text) {
        int at = grow(text.length());
        text.getBytes(0, text.length(), bytes, at);
        return this;
    }

    public HeadBuffer number(long number) {
        if (number < 0) {
            return character('-').number(-number);
        }
        int digits = 1;
        for (long rest = number / 10; rest > 0; rest /= 10) {
            digits++;
        }
        int start = grow(digits);
        long rest = number;
        for (int i = start + digits - 1; i >= start; i--, rest /= 10) {
            bytes[i] = (byte) ('0' + rest % 10);
        }
        return this;
    }

    public HeadBuffer character(char c) {
        int at = grow(1);
        bytes[at] = (byte) c;
        return this;
    }

    public HeadBuffer endLine() {
        return character('\r').character('\n');
    }

    /** A direct buffer with the bytes so far, and room for this many more. */
    ByteBuf toByteBuf(ByteBufAllocator allocator, int roomBytes) {
        return allocator.directBuffer(length + roomBytes).writeBytes(bytes, 0, length);
    }

    /** The buffer's own array, of which {@link #length} bytes are in use. */
    public byte[] array() {
        return bytes;
    }

    public int length() {
        return length;
    }

    byte[] toByteArray() {
        return Arrays.copyOf(bytes, length);
    }

    @Override
    public String toString() {
        return new String(bytes, 0, length, ISO_8859_1);
    }

    private HeadBuffer bytes(byte[] more) {
        return bytes(more, 0, more.length);
    }

    HeadBuffer bytes(byte[] more, int from, int count) {
        int at = grow(count);
        System.arraycopy(more, from, bytes, at, count);
        return this;
    }

    private int grow(int more) {
        int at = length;
        length += more;
        if (length > bytes.length) {
            bytes = Arrays.copyOf(bytes, length * 2);
            if (bytes.length > LARGEST_KEPT_BYTES) {
                PER_THREAD.remove();
            }
        }
        return at;
    }
}
