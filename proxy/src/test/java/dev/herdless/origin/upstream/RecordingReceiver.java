package dev.herdless.origin.upstream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Records what a call passes to its receiver, and checks that the call keeps to the contract of {@link Receiver}. */
final class RecordingReceiver implements Receiver {
    private static final int KEPT_BYTES = 1 << 20;

    final List<ResponseHead> interims = new CopyOnWriteArrayList<>();
    final AtomicLong bytes = new AtomicLong();
    final AtomicInteger flushes = new AtomicInteger();
    volatile Runnable onWritable = () -> {};

    private final EventLoop loop;
    private final CompletableFuture<ResponseHead> head = new CompletableFuture<>();
    private final CompletableFuture<Object> outcome = new CompletableFuture<>();
    private final StringBuilder body = new StringBuilder();
    private volatile String flushed = "";
    private volatile boolean contractBroken;
    private Call call;

    RecordingReceiver(EventLoop loop) {
        this.loop = loop;
    }

    RecordingReceiver start(Origin origin, OriginRequest request, Origin.Priority priority) {
        return with(none -> call = origin.send(request, priority, loop, this));
    }

    RecordingReceiver with(Consumer<Call> action) {
        if (loop.inEventLoop()) {
            action.accept(call);
        } else {
            loop.submit(() -> action.accept(call)).syncUninterruptibly();
        }
        return this;
    }

    RecordingReceiver write(String text) {
        return with(call -> {
            call.write(Unpooled.copiedBuffer(text, ISO_8859_1));
            call.flush();
        });
    }

    RecordingReceiver finish(String... trailerLines) {
        return with(call -> call.end(OriginRig.fields(trailerLines)));
    }

    ResponseHead awaitHead() {
        return head.orTimeout(60, TimeUnit.SECONDS).join();
    }

    /** Waits until exactly this much of the body has been flushed. */
    RecordingReceiver awaitText(String text) {
        OriginRig.until(() -> flushed.equals(text));
        return this;
    }

    boolean succeeds() {
        return await(Object.class) instanceof Fields;
    }

    boolean isOver() {
        return outcome.isDone();
    }

    /** Waits for the response to complete, as {@link #text} and {@link #trailers} do. */
    int status() {
        trailers();
        return awaitHead().status();
    }

    String text() {
        trailers();
        return body.toString();
    }

    List<String> trailers() {
        return lines(await(Fields.class));
    }

    Problem problem() {
        return await(Problem.class);
    }

    static List<String> lines(Fields fields) {
        return IntStream.range(0, fields.size())
                .mapToObj(i -> fields.name(i) + ": " + fields.value(i))
                .toList();
    }

    @Override
    public void interim(ResponseHead interim) {
        require(!head.isDone());
        interims.add(interim);
    }

    @Override
    public void head(ResponseHead response) {
        require(head.complete(response));
    }

    @Override
    public void part(ByteBuf part) {
        require(head.isDone());
        if (bytes.addAndGet(part.readableBytes()) <= KEPT_BYTES) {
            body.append(part.toString(ISO_8859_1));
        }
        part.release();
    }

    @Override
    public void flush() {
        require(true);
        flushes.incrementAndGet();
        if (bytes.get() <= KEPT_BYTES) {
            flushed = body.toString();
        }
    }

    @Override
    public void end(Fields trailers) {
        require(head.isDone());
        outcome.complete(trailers);
    }

    @Override
    public void failed(Problem problem) {
        require(true);
        outcome.complete(problem);
    }

    @Override
    public void writable() {
        require(true);
        onWritable.run();
    }

    private void require(boolean inOrder) {
        if (!inOrder || !loop.inEventLoop() || call == null || outcome.isDone()) {
            contractBroken = true;
        }
    }

    private <T> T await(Class<T> expected) {
        Object result = outcome.orTimeout(60, TimeUnit.SECONDS).join();
        with(settled -> {});
        assertThat(contractBroken).as("the receiver's contract is broken").isFalse();
        assertThat(result).isInstanceOf(expected);
        return expected.cast(result);
    }
}
