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

/** One request and its client. It reports every response that it is given, so that the checker sees a second one. */
final class FakeClient implements Exchange {
    interface Observer {
        void whole(ResponseHead head, CacheStatus status, byte[] body);

        /** @param status {@link ReadResult#BROKEN} or {@link ReadResult#ABANDONED} */
        void none(int status);
    }

    private record Begun(ResponseHead head, CacheStatus status, ByteArrayOutputStream body) {}

    private final Request request;
    private final FakeLoop loop;
    private final Observer observer;
    private @Nullable Listener listener;
    private @Nullable Begun begun;
    private boolean ended;
    private boolean gone;

    FakeClient(Request request, FakeLoop loop, Observer observer) {
        this.request = request;
        this.loop = loop;
        this.observer = observer;
    }

    /** On its loop. */
    void leave() {
        if (vanish() && listener != null) {
            listener.gone();
        }
    }

    /** Ends the request without telling the cache. False if it had ended already. */
    boolean vanish() {
        if (ended || gone) {
            return false;
        }
        gone = true;
        observer.none(ReadResult.ABANDONED);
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
            throw new IllegalStateException("a whole response came after the beginning of another");
        }
        if (ends()) {
            byte[] body = Arrays.copyOfRange(reply.body().toByteArray(), reply.from(), reply.to());
            observer.whole(reply.head().decoded(), reply.status(), body);
        }
    }

    @Override
    public void begin(ResponseHead head, CacheStatus status) {
        loop.requireRunning();
        if (begun != null || ended) {
            throw new IllegalStateException("a response began twice");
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
            observer.whole(begun().head, begun().status, begun().body.toByteArray());
        }
    }

    @Override
    public void abort() {
        if (ends()) {
            observer.none(ReadResult.BROKEN);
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
