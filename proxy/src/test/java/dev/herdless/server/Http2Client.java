package dev.herdless.server;

import static io.netty.handler.codec.http2.Http2FrameTypes.CONTINUATION;
import static io.netty.handler.codec.http2.Http2FrameTypes.DATA;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.SETTINGS;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.herdless.testing.Client;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.DefaultHttp2HeadersEncoder;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.ReadOnlyHttp2Headers;
import io.netty.util.AsciiString;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A frame-level HTTP/2 client, for cases that real clients cannot produce. It never sends WINDOW_UPDATE by itself. */
final class Http2Client {
    static final int FRAME_BYTES = 16_384;

    /** @param headers for a HEADERS frame, decoded together with its CONTINUATION frames */
    record Frame(byte type, int flags, int stream, ByteBuffer payload, Http2Headers headers) {
        boolean endsStream() {
            return type == RST_STREAM || ((type == DATA || type == HEADERS) && (flags & Http2Flags.END_STREAM) != 0);
        }

        int number(int index) {
            return payload.getInt(4 * index);
        }
    }

    private final DataInputStream in;
    private final Consumer<byte[]> out;
    private final DefaultHttp2HeadersEncoder encoder = new DefaultHttp2HeadersEncoder((name, value) -> false, true);
    private final DefaultHttp2HeadersDecoder decoder = new DefaultHttp2HeadersDecoder(true, 1 << 20);
    private final List<Frame> seen = new ArrayList<>();
    private int nextStream = 1;

    Http2Client(Client client) {
        this(client.in(), client::write);
    }

    Http2Client(InputStream in, Consumer<byte[]> out) {
        this(in, out, true);
    }

    Http2Client(InputStream in, Consumer<byte[]> out, boolean acknowledgeSettings) {
        this.in = new DataInputStream(in);
        this.out = out;
        out.accept(ByteBufUtil.getBytes(Http2CodecUtil.connectionPrefaceBuf()));
        send(SETTINGS, 0, 0, new byte[0]);
        await(frame -> frame.type() == SETTINGS);
        if (acknowledgeSettings) {
            send(SETTINGS, Http2Flags.ACK, 0, new byte[0]);
        }
    }

    /** @param fields alternating names and values */
    int get(String path, String... fields) {
        return open(true, head("GET", path, fields));
    }

    int post(String path, String... fields) {
        return open(false, head("POST", path, fields));
    }

    static String[] head(String method, String path, String... fields) {
        return Stream.concat(
                        Stream.of(":method", method, ":scheme", "http", ":authority", "shop.test", ":path", path),
                        Stream.of(fields))
                .toArray(String[]::new);
    }

    int open(boolean last, String... fields) {
        int stream = nextStream;
        nextStream += 2;
        headers(stream, last, fields);
        return stream;
    }

    void headers(int stream, boolean last, String... fields) {
        ByteBuf block = Unpooled.buffer();
        try {
            AsciiString[] all = Stream.of(fields).map(AsciiString::new).toArray(AsciiString[]::new);
            encoder.encodeHeaders(stream, ReadOnlyHttp2Headers.trailers(false, all), block);
        } catch (Http2Exception e) {
            throw new AssertionError(e);
        }
        for (boolean first = true; block.isReadable(); first = false) {
            byte[] part = ByteBufUtil.getBytes(block.readSlice(Math.min(FRAME_BYTES, block.readableBytes())));
            int flags = (first && last ? Http2Flags.END_STREAM : 0) | (block.isReadable() ? 0 : Http2Flags.END_HEADERS);
            send(first ? HEADERS : CONTINUATION, flags, stream, part);
        }
    }

    void data(int stream, String text, boolean last) {
        send(DATA, last ? Http2Flags.END_STREAM : 0, stream, text.getBytes(ISO_8859_1));
    }

    void windowUpdate(int stream, int bytes) {
        send(WINDOW_UPDATE, 0, stream, ByteBuffer.allocate(4).putInt(bytes).array());
    }

    void cancel(int stream) {
        send(RST_STREAM, 0, stream, new byte[] {0, 0, 0, (byte) Http2Error.CANCEL.code()});
    }

    /** Returns once the server has handled everything sent so far, and its replies have been read. */
    void ping() {
        send(PING, 0, 0, new byte[8]);
        seen.remove(await(frame -> frame.type() == PING));
    }

    /** Waits for the stream's end, and gives its last frame. */
    Frame end(int stream) {
        return await(frame -> frame.stream() == stream && frame.endsStream());
    }

    Http2Error resetOf(int stream) {
        return Http2Error.valueOf(await(frame -> frame.stream() == stream && frame.type() == RST_STREAM)
                .number(0));
    }

    Http2Headers headOf(int stream) {
        return await(frame -> frame.stream() == stream && frame.type() == HEADERS)
                .headers();
    }

    int statusOf(int stream) {
        return Integer.parseInt(headOf(stream).status().toString());
    }

    String bodyOf(int stream) {
        end(stream);
        return bodySoFar(stream);
    }

    String bodySoFar(int stream) {
        return seen(DATA, stream).stream()
                .map(frame -> new String(frame.payload().array(), ISO_8859_1))
                .collect(Collectors.joining());
    }

    List<Frame> seen(byte type, int stream) {
        return seen.stream()
                .filter(frame -> frame.type() == type && frame.stream() == stream)
                .toList();
    }

    /** The first such frame, whether it has been read already or not. */
    Frame await(Predicate<Frame> wanted) {
        for (int i = 0; ; i++) {
            if (i == seen.size()) {
                seen.add(read());
            }
            if (wanted.test(seen.get(i))) {
                return seen.get(i);
            }
        }
    }

    private Frame read() {
        try {
            Frame frame = readOne();
            if (frame.type() != HEADERS) {
                return frame;
            }
            ByteBuf block = Unpooled.buffer().writeBytes(frame.payload().array());
            for (Frame part = frame; (part.flags() & Http2Flags.END_HEADERS) == 0; ) {
                part = readOne();
                block.writeBytes(part.payload().array());
            }
            return new Frame(
                    HEADERS,
                    frame.flags(),
                    frame.stream(),
                    frame.payload(),
                    decoder.decodeHeaders(frame.stream(), block));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (Http2Exception e) {
            throw new AssertionError(e);
        }
    }

    private Frame readOne() throws IOException {
        int start = in.readInt();
        if (start >>> 8 > FRAME_BYTES) {
            throw new AssertionError("a frame of " + (start >>> 8) + " bytes");
        }
        return new Frame(
                (byte) start, in.readUnsignedByte(), in.readInt(), ByteBuffer.wrap(in.readNBytes(start >>> 8)), null);
    }

    void send(byte type, int flags, int stream, byte[] payload) {
        out.accept(ByteBuffer.allocate(9 + payload.length)
                .putInt(payload.length << 8 | type)
                .put((byte) flags)
                .putInt(stream)
                .put(payload)
                .array());
    }
}
