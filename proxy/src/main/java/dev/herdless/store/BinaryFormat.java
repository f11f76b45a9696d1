package dev.herdless.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Digest;
import dev.herdless.policy.route.Provenance;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The parts of the binary formats: big-endian numbers, and strings and lists prefixed with a 32-bit length. */
public final class BinaryFormat {
    private BinaryFormat() {}

    public static byte[] write(int version, int expectedBytes, Consumer<ByteBuf> content) {
        ByteBuf out = Unpooled.buffer(expectedBytes).writeByte(version);
        content.accept(out);
        byte[] bytes = new byte[out.readableBytes()];
        out.readBytes(bytes).release();
        return bytes;
    }

    /** Null unless the bytes are exactly one value of this version. */
    public static <T> @Nullable T read(int version, byte[] bytes, Function<ByteBuf, T> content) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        try {
            T value = in.readByte() == version ? content.apply(in) : null;
            return in.isReadable() ? null : value;
        } catch (IndexOutOfBoundsException | IllegalArgumentException unreadable) {
            return null;
        }
    }

    public static void require(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("out of range");
        }
    }

    public static void writeBytes(ByteBuf out, byte[] bytes) {
        out.writeInt(bytes.length).writeBytes(bytes);
    }

    public static byte[] readBytes(ByteBuf in) {
        byte[] bytes = new byte[readLength(in)];
        in.readBytes(bytes);
        return bytes;
    }

    public static void writeText(ByteBuf out, String text) {
        writeBytes(out, text.getBytes(UTF_8));
    }

    public static String readText(ByteBuf in) {
        int length = readLength(in);
        return length == 0 ? "" : in.readString(length, UTF_8);
    }

    public static void writeDigest(ByteBuf out, Digest digest) {
        out.writeLong(digest.high()).writeLong(digest.low());
    }

    public static Digest readDigest(ByteBuf in) {
        return new Digest(in.readLong(), in.readLong());
    }

    public static <T> void writeList(ByteBuf out, Collection<T> items, BiConsumer<ByteBuf, T> item) {
        out.writeInt(items.size());
        items.forEach(each -> item.accept(out, each));
    }

    public static <T> List<T> readList(ByteBuf in, Function<ByteBuf, T> item) {
        List<T> items = new ArrayList<>();
        for (int left = readLength(in); left > 0; left--) {
            items.add(item.apply(in));
        }
        return List.copyOf(items);
    }

    public static void writeProvenance(ByteBuf out, Provenance provenance) {
        writeList(out, provenance.servers(), ByteBuf::writeLong);
        writeList(out, provenance.relaxations(), BinaryFormat::writeText);
        out.writeBoolean(provenance.warmed());
    }

    public static Provenance readProvenance(ByteBuf in) {
        return new Provenance(readList(in, ByteBuf::readLong), readList(in, BinaryFormat::readText), in.readBoolean());
    }

    /** Never more than the bytes that are left, so a forged length allocates nothing. */
    private static int readLength(ByteBuf in) {
        int length = in.readInt();
        require(length >= 0 && length <= in.readableBytes());
        return length;
    }
}
