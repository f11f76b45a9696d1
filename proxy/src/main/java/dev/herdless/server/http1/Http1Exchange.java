package dev.herdless.server.http1;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.server.connection.ClientExchange;
import dev.herdless.server.http1.Http1Writer.Persistence;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import org.jspecify.annotations.Nullable;

/** One request on an HTTP/1 connection. It chooses how the response is framed (RFC 9112 §6). */
final class Http1Exchange extends ClientExchange {
    private static final int LARGEST_COPIED_PIECE_BYTES = 64 * 1024;

    private enum Framing {
        NOT_STARTED,
        /** {@code Content-Length} gives the length, or there is no body. */
        FIXED_LENGTH,
        CHUNKED,
        /** For an HTTP/1.0 client: the end of the connection is the end of the body. */
        UNTIL_CLOSE,
        TUNNEL
    }

    private final Http1Connection connection;
    private final Http1Writer writer;
    private boolean keepAlive;
    private Framing framing = Framing.NOT_STARTED;

    Http1Exchange(
            Http1Connection connection, Http1Writer writer, Request request, boolean keepAlive, BufferBudget budget) {
        super(request, budget);
        this.connection = connection;
        this.writer = writer;
        this.keepAlive = keepAlive;
    }

    @Override
    public EventExecutor loop() {
        return writer.loop();
    }

    @Override
    protected void resumeUpload() {
        connection.resume();
    }

    @Override
    public int pieceBytes(boolean offHeap) {
        // Bytes are copied as they are queued, unless they are in direct memory and need no encryption.
        boolean copied = !offHeap || connection.isSecure();
        return Math.min(connection.pieceBytes(), copied ? LARGEST_COPIED_PIECE_BYTES : Body.SEGMENT_BYTES);
    }

    @Override
    public void reply(Reply reply) {
        if (!finished) {
            writer.reply(reply, persistence());
            finish();
        }
    }

    @Override
    public void inform(ResponseHead interim) {
        if (!finished && !hasResponseStarted() && !isHttp10() && admitInterim(interim, writer.isWritable())) {
            writer.inform(interim);
        }
    }

    @Override
    public void begin(ResponseHead head, @Nullable CacheStatus status) {
        if (finished) {
            return;
        }
        if (head.status() == 101) {
            framing = Framing.TUNNEL;
            keepAlive = false;
            writer.begin(head, status, false, Persistence.UPGRADE);
            writer.flush();
            connection.becomeTunnel();
            return;
        }
        boolean fixedLength =
                !head.mayHaveBody() || request.isHead() || head.fields().has(Header.CONTENT_LENGTH);
        framing = fixedLength ? Framing.FIXED_LENGTH : isHttp10() ? Framing.UNTIL_CLOSE : Framing.CHUNKED;
        if (framing == Framing.UNTIL_CLOSE) {
            keepAlive = false;
            writer.beginBodyUntilClose();
        }
        writer.begin(head, status, framing == Framing.CHUNKED, persistence());
    }

    @Override
    public void write(ByteBuf part) {
        if (finished || !part.isReadable()) {
            part.release();
        } else if (framing == Framing.CHUNKED) {
            writer.chunk(part);
        } else {
            writer.write(part);
        }
    }

    @Override
    public void flush() {
        if (!finished) {
            writer.flush();
        }
    }

    @Override
    public boolean isWritable() {
        return finished || writer.isWritable();
    }

    @Override
    public void end(Fields trailers) {
        if (!finished) {
            if (framing == Framing.CHUNKED) {
                writer.lastChunk(trailers);
            } else if (framing == Framing.UNTIL_CLOSE) {
                writer.endBodyAtClose();
            }
            finish();
        }
    }

    @Override
    public void abort() {
        if (!finished) {
            finished = true;
            writer.abort();
        }
    }

    boolean hasResponseStarted() {
        return framing != Framing.NOT_STARTED;
    }

    private boolean isHttp10() {
        return request.version().equals("1.0");
    }

    private Persistence persistence() {
        keepAlive &= connection.mayStayOpen();
        return !keepAlive ? Persistence.CLOSE : isHttp10() ? Persistence.KEEP_ALIVE : Persistence.IMPLIED;
    }

    private void finish() {
        finished = true;
        release();
        writer.flush();
        connection.responseEnded(keepAlive);
    }
}
