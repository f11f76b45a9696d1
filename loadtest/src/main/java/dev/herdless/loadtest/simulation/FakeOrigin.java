package dev.herdless.loadtest.simulation;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.loadtest.history.RecordedFetch;
import dev.herdless.loadtest.history.RecordedFetch.Behaviour;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.history.Timings;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin;
import dev.herdless.origin.OriginRequest;
import dev.herdless.origin.Receiver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The site behind the {@link Origin} interface. It sends each body in a few parts, and none while the node is not reading. */
final class FakeOrigin implements Origin {
    private static final List<Behaviour> ERRORS = List.of(
            Behaviour.SLOW,
            Behaviour.SLOW,
            Behaviour.SLOW,
            Behaviour.ERROR,
            Behaviour.ERROR,
            Behaviour.CUT,
            Behaviour.LATE_CUT,
            Behaviour.LATE_STALL,
            Behaviour.STALL);
    private static final String DATE = "Thu, 01 Jan 1970 00:00:00 GMT";

    /** The most that one read from a socket brings. */
    private static final int PIECE_BYTES = 64 * 1024;

    private static final int MAX_PARTS = 8;

    private final Stage stage;
    private final List<FakeCall> calls = new ArrayList<>();
    private final World world;
    private final Timings timings;
    private final Site site;
    private final int errorPercent;
    private final long shortestPromptNanos;

    /** @param nearLongest whether every healthy response takes at least nine tenths of the longest time allowed */
    FakeOrigin(Stage stage, Site site, int errorPercent, boolean nearLongest) {
        this.stage = stage;
        this.world = stage.world();
        this.timings = stage.timings();
        this.site = site;
        this.errorPercent = errorPercent;
        this.shortestPromptNanos = nearLongest ? timings.promptFetch().toNanos() * 9 / 10 : 0;
    }

    @Override
    public Call send(OriginRequest request, Priority priority, EventExecutor loop, Receiver receiver) {
        FakeCall call = new FakeCall((FakeLoop) loop, receiver);
        call.loop.requireRunning();
        calls.add(call);
        world.outside.post(() -> call.arrive(request));
        return call;
    }

    /** Whether a node that is alive has neither read a response to its end nor cancelled it. */
    boolean hasOpenCalls() {
        return calls.stream().anyMatch(call -> !call.over && !call.loop.lane().isClosed());
    }

    /** The body's bytes up to {@code end}, in equal parts over {@code nanos}. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Transfer(byte[] body, int end, int parts, long nanos, Behaviour behaviour) {}

    private final class FakeCall implements Call {
        private final FakeLoop loop;
        private final Receiver receiver;
        private @Nullable RecordedFetch fetch;
        private boolean over;
        private boolean reading = true;
        private @Nullable Runnable whenReading;

        FakeCall(FakeLoop loop, Receiver receiver) {
            this.loop = loop;
            this.receiver = receiver;
        }

        void arrive(OriginRequest request) {
            if (over) {
                return;
            }
            Behaviour behaviour = world.random.nextInt(100) < errorPercent
                    ? ERRORS.get(world.random.nextInt(ERRORS.size()))
                    : site.healthyBehaviour(request.target(), world.random);
            Site.Response response = request.method().equals(HttpMethod.PUT)
                    ? site.put(request.fields(), behaviour)
                    : site.get(request.target(), request.fields(), behaviour, world.nanos());
            fetch = response.fetch();
            boolean bodiless = response.body().length == 0 || request.method().equals(HttpMethod.HEAD);
            long answerNanos = switch (behaviour) {
                case STALL -> timings.originTimeout().toNanos();
                case SLOW -> world.upTo(timings.originTimeout());
                default ->
                    world.random.nextLong(
                            shortestPromptNanos, timings.promptFetch().toNanos());
            };
            boolean headAtEnd = bodiless || behaviour.trickles() || behaviour == Behaviour.STALL;
            long headNanos = headAtEnd ? answerNanos : world.random.nextLong(answerNanos + 1);
            long bodyNanos = behaviour.trickles() && !bodiless ? trickleNanos() : answerNanos - headNanos;
            if (fetch != null) {
                long stallNanos = behaviour == Behaviour.LATE_STALL
                        ? timings.originTimeout().toNanos()
                        : 0;
                // This end time stays if the node is killed first.
                fetch.end(world.nanos() + headNanos + bodyNanos + stallNanos);
            }
            if (behaviour == Behaviour.STALL) {
                after(headNanos, () -> fail(Problem.Cause.HTTP_RESPONSE_TIMEOUT));
            } else {
                after(headNanos, () -> begin(response, bodiless, behaviour, bodyNanos));
            }
        }

        /** Up to a few fetch times, or longer than the origin's timeout and the lifetime. No pause reaches the timeout. */
        private long trickleNanos() {
            return world.upTo(world.oneIn(2) ? timings.promptFetch().multipliedBy(10) : timings.staleIfError());
        }

        private void begin(Site.Response response, boolean bodiless, Behaviour behaviour, long bodyNanos) {
            byte[] body = response.body();
            Fields fields = response.fields().add(Header.DATE, DATE);
            if (response.status() != 304 && world.oneIn(2)) {
                fields.add(Header.CONTENT_LENGTH, Integer.toString(body.length));
            }
            ResponseHead head = new ResponseHead(response.status(), fields);
            if (fetch != null) {
                fetch.sentHead(head.contentLength(), world.nanos());
            }
            receiver.head(head);
            int parts = behaviour.trickles() ? world.random.nextInt(3, MAX_PARTS + 1) : 2;
            int end = bodiless ? 0 : behaviour.breaksOff() ? world.random.nextInt(parts, body.length) : body.length;
            if (!over) {
                send(new Transfer(body, end, bodiless ? 1 : parts, bodyNanos, behaviour), 1, 0);
            }
        }

        /** Sends the rest of a part, and then goes on with the next. Parts count from 1. */
        private void send(Transfer transfer, int part, int from) {
            int to = (int) ((long) transfer.end * part / transfer.parts);
            for (int at = from; at < to && !over; at += PIECE_BYTES) {
                if (!reading) {
                    int next = at;
                    whenReading = () -> send(transfer, part, next);
                    return;
                }
                int length = Math.min(PIECE_BYTES, to - at);
                if (fetch != null) {
                    fetch.sentPart(at + length, world.nanos());
                }
                receiver.part(Unpooled.wrappedBuffer(transfer.body, at, length));
                if (!over && at + length < transfer.body.length) {
                    receiver.flush();
                }
            }
            if (over) {
                return;
            }
            if (part < transfer.parts) {
                after(transfer.nanos / (transfer.parts - 1), () -> send(transfer, part + 1, to));
            } else {
                conclude(transfer);
            }
        }

        private void conclude(Transfer transfer) {
            if (transfer.behaviour == Behaviour.LATE_STALL) {
                receiver.flush();
                after(timings.originTimeout().toNanos(), () -> fail(Problem.Cause.HTTP_RESPONSE_TIMEOUT));
            } else if (transfer.behaviour.breaksOff()) {
                fail(Problem.Cause.HTTP_RESPONSE_INCOMPLETE);
            } else {
                // The end of a body may come in the same read as its last bytes, or in the next.
                if (world.oneIn(2)) {
                    receiver.flush();
                }
                if (!over) {
                    finish();
                    receiver.end(new Fields());
                }
            }
        }

        private void after(long delayNanos, Runnable action) {
            stage.after(loop, delayNanos, () -> {
                if (!over) {
                    action.run();
                }
            });
        }

        private void fail(Problem.Cause cause) {
            finish();
            receiver.failed(new Problem(cause, "The origin failed."));
        }

        private void finish() {
            if (!over && fetch != null) {
                fetch.end(world.nanos());
            }
            over = true;
        }

        @Override
        public void cancel() {
            loop.requireRunning();
            finish();
        }

        @Override
        public void write(ByteBuf part) {
            part.release();
        }

        @Override
        public void end(Fields trailers) {}

        @Override
        public void flush() {}

        @Override
        public boolean isWritable() {
            return true;
        }

        @Override
        public void setReading(boolean now) {
            loop.requireRunning();
            reading = now;
            Runnable next = whenReading;
            if (now && next != null) {
                whenReading = null;
                after(0, next);
            }
        }
    }
}
