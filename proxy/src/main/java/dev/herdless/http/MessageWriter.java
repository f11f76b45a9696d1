package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ReferenceCountUtil;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns HTTP/1.1 messages into buffers: a head, and then a plain or chunked body. Responses to clients and requests to
 * origins are both written through it.
 *
 * <p>The head is held back in a buffer with spare room, and body bytes that fit are copied in behind it. A small
 * message therefore leaves as one buffer, which costs less than two. The owner calls {@link #sendHead} before it
 * flushes its channel.
 *
 * <p>Every buffer that is passed in is either released or passed on to the output. Only one event loop may use it.
 */
public final class MessageWriter {
    /** The header line that announces a body written with {@link #chunk}. */
    public static final String CHUNKED_LINE = "Transfer-Encoding: chunked\r\n";

    private static final int LARGEST_COPIED_CHUNK_BYTES = 4096;

    private final ByteBufAllocator allocator;
    private final Consumer<ByteBuf> output;
    private @Nullable ByteBuf heldHead;

    /** @param output receives the buffers in order, and must release them */
    public MessageWriter(ByteBufAllocator allocator, Consumer<ByteBuf> output) {
        this.allocator = allocator;
        this.output = output;
    }

    /**
     * Starts a message. The head of the previous one must have been sent or discarded.
     *
     * @param head complete, with the blank line that ends it
     * @param bodyRoomBytes how many bytes of the body may be copied behind the head
     */
    public void head(HeadBuffer head, int bodyRoomBytes) {
        heldHead = head.toByteBuf(allocator, bodyRoomBytes);
    }

    /** Leaves out the first bytes of the head that was just given, because the owner has already sent them. */
    public void skipHeadBytes(int count) {
        if (heldHead != null) {
            heldHead.skipBytes(count);
        }
    }

    /** Writes the body's bytes from {@code from} up to {@code to}, without chunk framing. */
    public void write(Body body, int from, int to) {
        if (heldHead != null && to - from <= heldHead.writableBytes()) {
            body.copyTo(heldHead, from, to);
            return;
        }
        for (int at = from; at < to; ) {
            ByteBuf piece = body.piece(at, to);
            at += piece.readableBytes();
            send(piece);
        }
    }

    /** Writes the bytes without chunk framing. */
    public void write(ByteBuf part) {
        if (heldHead != null && part.readableBytes() <= heldHead.writableBytes()) {
            heldHead.writeBytes(part);
            part.release();
        } else {
            send(part);
        }
    }

    /** Writes one chunk (RFC 9112 §7.1). The part must not be empty, because an empty chunk ends the body. */
    public void chunk(ByteBuf part) {
        int size = part.readableBytes();
        HeadBuffer sizeLine = HeadBuffer.take().text(Integer.toHexString(size)).endLine();
        if (size > LARGEST_COPIED_CHUNK_BYTES) {
            send(sizeLine.toByteBuf(allocator, 0));
            send(part);
            send(HeadBuffer.take().endLine().toByteBuf(allocator, 0));
            return;
        }
        // Copying a small part also frees the much larger read buffer that it is a slice of.
        ByteBuf chunk = sizeLine.toByteBuf(allocator, size + "\r\n".length());
        chunk.writeBytes(part).writeByte('\r').writeByte('\n');
        part.release();
        send(chunk);
    }

    public void lastChunk(Fields trailers) {
        send(HeadBuffer.take().text("0\r\n").fields(trailers).endLine().toByteBuf(allocator, 0));
    }

    /** Passes the head, and whatever was copied behind it, to the output. Does nothing if no head is held. */
    public void sendHead() {
        ByteBuf head = heldHead;
        if (head != null) {
            heldHead = null;
            output.accept(head);
        }
    }

    /** Releases a head that will never be sent. */
    public void discard() {
        ReferenceCountUtil.release(heldHead);
        heldHead = null;
    }

    private void send(ByteBuf bytes) {
        sendHead();
        output.accept(bytes);
    }
}
