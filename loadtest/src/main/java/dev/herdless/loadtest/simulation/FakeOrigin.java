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
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The site behind the {@link Origin} interface. It sends each body in two parts. */
final class FakeOrigin implements Origin {
    private static final List<Behaviour> ERRORS = List.of(
            Behaviour.SLOW,
            Behaviour.SLOW,
            Behaviour.SLOW,
            Behaviour.ERROR,
            Behaviour.ERROR,
            Behaviour.CUT,
            Behaviour.STALL);
    private static final String DATE = "Thu, 01 Jan 1970 00:00:00 GMT";

    private final World world;
    private final Timings timings;
    private final Site site;
    private final int errorPercent;
    private final long shortestPromptNanos;

    /** @param nearLongest whether every healthy response takes at least nine tenths of the longest time allowed */
    FakeOrigin(Stage stage, Site site, int errorPercent, boolean nearLongest) {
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
        world.outside.post(() -> call.arrive(request));
        return call;
    }

    private final class FakeCall implements Call {
        private final FakeLoop loop;
        private final Receiver receiver;
        private @Nullable RecordedFetch fetch;
        private boolean over;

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
            Site.Response response = request.method().equals(HttpMethod.GET)
                    ? site.get(request.target(), request.fields(), behaviour, world.nanos())
                    : site.put(request.fields(), behaviour);
            fetch = response.fetch();
            long totalNanos = switch (behaviour) {
                case STALL -> timings.originTimeout().toNanos();
                case SLOW -> world.upTo(timings.originTimeout());
                default ->
                    world.random.nextLong(
                            shortestPromptNanos, timings.promptFetch().toNanos());
            };
            if (fetch != null) {
                // This end time stays if the node is killed first.
                fetch.end(world.nanos() + totalNanos);
            }
            if (behaviour == Behaviour.STALL) {
                after(totalNanos, () -> fail(Problem.Cause.HTTP_RESPONSE_TIMEOUT));
            } else {
                long headNanos = response.body().length == 0 ? totalNanos : world.random.nextLong(totalNanos + 1);
                after(headNanos, () -> begin(response, behaviour, totalNanos - headNanos));
            }
        }

        private void begin(Site.Response response, Behaviour behaviour, long restNanos) {
            byte[] body = response.body();
            int half = body.length / 2;
            Fields fields = response.fields().add(Header.DATE, DATE);
            if (response.status() != 304 && world.oneIn(2)) {
                fields.add(Header.CONTENT_LENGTH, Integer.toString(body.length));
            }
            receiver.head(new ResponseHead(response.status(), fields));
            send(body, 0, half);
            if (behaviour == Behaviour.CUT) {
                after(restNanos, () -> fail(Problem.Cause.HTTP_RESPONSE_INCOMPLETE));
            } else if (body.length == 0) {
                conclude(body, half);
            } else {
                after(restNanos, () -> conclude(body, half));
            }
        }

        private void conclude(byte[] body, int from) {
            send(body, from, body.length);
            if (!over) {
                finish();
                receiver.end(new Fields());
            }
        }

        private void send(byte[] body, int from, int to) {
            if (!over && from < to) {
                receiver.part(Unpooled.wrappedBuffer(body, from, to - from));
            }
            if (!over) {
                receiver.flush();
            }
        }

        private void after(long delayNanos, Runnable action) {
            loop.lane().after(delayNanos, () -> {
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
        public void setReading(boolean reading) {}
    }
}
