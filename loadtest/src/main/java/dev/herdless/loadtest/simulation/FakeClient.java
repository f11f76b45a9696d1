package dev.herdless.loadtest.simulation;

import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.loadtest.history.ReadResult;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.concurrent.EventExecutor;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One request, and a client that takes its answer. It tells of every ending that it is given, even a second one. */
final class FakeClient implements Exchange {
    interface Endings {
        void whole(ResponseHead head, CacheStatus status, byte[] body);

        /** @param status {@link ReadResult#BROKEN} or {@link ReadResult#ABANDONED} */
        void none(int status);
    }

    private record Begun(ResponseHead head, CacheStatus status, ByteArrayOutputStream body) {}

    private final Request request;
    private final FakeLoop loop;
    private final Endings endings;
    private @Nullable Listener listener;
    private @Nullable Begun begun;
    private boolean ended;
    private boolean gone;

    FakeClient(Request request, FakeLoop loop, Endings endings) {
        this.request = request;
        this.loop = loop;
        this.endings = endings;
    }

    /** On its loop. */
    void leave() {
        if (vanish() && listener != null) {
            listener.gone();
        }
    }

    /** Ends it without a word to the cache. False if it had ended already. */
    boolean vanish() {
        if (ended || gone) {
            return false;
        }
        gone = true;
        endings.none(ReadResult.ABANDONED);
        return true;
    }

    @Override
    public Request request() {
        return request;
    }

    @Override
    public EventExecutor loop() {
        return loop;
    }

    @Override
    public void listen(Listener next) {
        loop.requireRunning();
        listener = next;
        if (gone) {
            next.gone();
        }
    }

    @Override
    public void reply(Reply reply) {
        if (begun != null) {
            throw new IllegalStateException("a whole answer came after the beginning of another");
        }
        if (ends()) {
            byte[] body = Arrays.copyOfRange(reply.body().toByteArray(), reply.from(), reply.to());
            endings.whole(reply.head().decoded(), reply.status(), body);
        }
    }

    @Override
    public void begin(ResponseHead head, CacheStatus status) {
        loop.requireRunning();
        if (begun != null || ended) {
            throw new IllegalStateException("an answer began twice");
        }
        begun = new Begun(head.with(head.fields().copy()), status, new ByteArrayOutputStream());
    }

    @Override
    public void write(ByteBuf part) {
        begun().body.writeBytes(ByteBufUtil.getBytes(part));
        part.release();
    }

    @Override
    public void end(Fields trailers) {
        if (ends()) {
            endings.whole(begun().head, begun().status, begun().body.toByteArray());
        }
    }

    @Override
    public void abort() {
        if (ends()) {
            endings.none(ReadResult.BROKEN);
        }
    }

    @Override
    public boolean isWritable() {
        return true;
    }

    @Override
    public void flush() {}

    @Override
    public void setReading(boolean reading) {}

    @Override
    public void inform(ResponseHead interim) {}

    /** Whether the client is still there to see it. */
    private boolean ends() {
        loop.requireRunning();
        ended = true;
        return !gone;
    }

    private Begun begun() {
        loop.requireRunning();
        if (begun == null) {
            throw new IllegalStateException("a body came before its head");
        }
        return begun;
    }
}
