package dev.herdless.loadtest.crowd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.loadtest.origin.SampleBody;
import dev.herdless.loadtest.origin.SampleOrigin;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Future;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One request in progress, on any protocol. It checks the response as it comes, and reads at its client's pace. */
final class Transfer {
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d+)");

    final Client client;
    private final Crowd crowd;
    private final Connection connection;
    private final long sentNanos = System.nanoTime();
    private final @Nullable Future<?> leaving;
    private State state = State.AWAITING_HEAD;
    private @Nullable SampleBody expected;
    private @Nullable Future<?> resuming;
    private long madeNanos;
    private long firstByteNanos;
    private int start;
    private int position;
    private int end;

    private enum State {
        AWAITING_HEAD,
        READING_BODY,
        READING_REFUSAL,
        ENDED
    }

    Transfer(Client client, Crowd crowd, Connection connection) {
        this.client = client;
        this.crowd = crowd;
        this.connection = connection;
        leaving = client.leavesAfter == null
                ? null
                : Crowd.LOOP.schedule(() -> end(Ending.LEFT), client.leavesAfter.toNanos(), NANOSECONDS);
    }

    void onHead(int status, Function<String, @Nullable CharSequence> header) {
        var madeAt = header.apply(SampleOrigin.MADE_AT);
        if (state != State.AWAITING_HEAD) {
            fail("a second head");
        } else if (status == 503 && header.apply("Retry-After") != null) {
            state = State.READING_REFUSAL;
        } else if (status == 502 && client.originBreaksOff()) {
            end(Ending.BROKEN_OFF);
        } else if ((status == 200 || status == 206) && madeAt != null) {
            madeNanos = Long.parseLong(madeAt.toString());
            expectBody(status, String.valueOf(header.apply("Content-Range")));
        } else {
            fail(status == 503 ? "503 without Retry-After" : "status " + status);
        }
    }

    private void expectBody(int status, String contentRange) {
        state = State.READING_BODY;
        expected = client.request.expectedBody();
        end = client.request.method().equals("HEAD") ? 0 : expected.length();
        if (status == 206) {
            var asked = RANGE.matcher(client.request.headers().getOrDefault("Range", ""));
            if (!asked.matches() || !contentRange.startsWith("bytes " + asked.group(1) + "-" + asked.group(2) + "/")) {
                fail("a range that was not asked for");
                return;
            }
            start = Integer.parseInt(asked.group(1));
            position = start;
            end = Integer.parseInt(asked.group(2)) + 1;
        }
    }

    void onBytes(ByteBuf bytes) {
        if (state != State.READING_BODY || expected == null || !bytes.isReadable()) {
            return;
        }
        if (!expected.matchesAt(position, bytes.nioBuffer())) {
            fail("wrong bytes");
            return;
        }
        if (position == start) {
            firstByteNanos = System.nanoTime();
            crowd.result.firstByteCame(sentNanos, madeNanos);
        }
        position += bytes.readableBytes();
        if (client.readBytesPerSecond != Client.UNLIMITED && !isPaused()) {
            pauseUntilDue();
        }
    }

    private void pauseUntilDue() {
        long dueNanos = firstByteNanos + (position - start) * 1_000_000_000L / client.readBytesPerSecond;
        connection.pause();
        resuming = Crowd.LOOP.schedule(this::resume, dueNanos - System.nanoTime(), NANOSECONDS);
    }

    private void resume() {
        resuming = null;
        connection.resume(this);
    }

    boolean isPaused() {
        return resuming != null;
    }

    /** The response has ended as a complete one does. */
    void onEnd() {
        if (state == State.READING_REFUSAL) {
            end(Ending.REFUSED);
        } else if (state != State.READING_BODY || position != end) {
            fail("a body of the wrong length ended cleanly");
        } else {
            if (end == 0) {
                crowd.result.firstByteCame(sentNanos, madeNanos);
            }
            end(Ending.SERVED);
        }
    }

    /** The connection or the stream has ended before the response. */
    void onCutOff(String how) {
        if (state == State.READING_REFUSAL) {
            end(Ending.REFUSED);
        } else if (client.originBreaksOff()) {
            end(Ending.BROKEN_OFF);
        } else if (client.isSlow()) {
            end(Ending.DROPPED);
        } else {
            fail(how + (state == State.AWAITING_HEAD ? " before the head" : " in the body"));
        }
    }

    /** The crowd waits no longer. */
    void onDeadline() {
        if (client.isSlow()) {
            end(Ending.LEFT);
        } else {
            fail("no whole response in time");
        }
    }

    void fail(String cause) {
        if (state != State.ENDED) {
            crowd.result.failed(cause, client.protocol + " " + client.request.method() + " " + client.request.target());
            end(Ending.FAILED);
        }
    }

    private void end(Ending ending) {
        if (state == State.ENDED) {
            return;
        }
        state = State.ENDED;
        cancel(leaving);
        cancel(resuming);
        connection.release(this);
        crowd.onEnded(this, ending);
    }

    private static void cancel(@Nullable Future<?> timer) {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
