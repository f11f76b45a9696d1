package dev.herdless.origin.upstream;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Problem.Cause;
import dev.herdless.origin.Call;
import dev.herdless.origin.Origin.Priority;
import dev.herdless.origin.OriginProblems;
import dev.herdless.testing.Gate;
import dev.herdless.testing.ReceivedRequest;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** {@code max_concurrency} and its queue. */
class ConcurrencyLimiterTest extends OriginRig {
    @Test
    void fiveThousandKeysAtOnceStayWithinTheLimitAndAllSucceed() {
        maxConcurrency = 20;
        Gate gate = server.holding("*", request -> ok().body(request.target()));
        use(server);

        List<RecordingReceiver> all = on(loop, () -> many(2500, Priority.CLIENT, loop));
        EventLoop other = loops.next();
        List<RecordingReceiver> more = on(other, () -> many(2500, Priority.CLIENT, other));
        gate.awaitArrivals(20);
        assertThat(status().inFlight()).isEqualTo(20);
        assertThat(status().queued()).isEqualTo(4980);
        gate.open();

        for (int i = 0; i < 2500; i++) {
            assertThat(all.get(i).text()).isEqualTo("/" + i);
            assertThat(more.get(i).text()).isEqualTo("/" + i);
        }
        assertThat(server.mostAtOnce()).isEqualTo(20);
        assertThat(server.connections()).isLessThanOrEqualTo(40);
        assertThat(status().inFlight()).isZero();
    }

    @Test
    void theLimitIsSplitAmongLiveNodesUnlessItIsTheDefault() {
        liveNodes.set(3);
        use(server);
        assertThat(status().limit()).isEqualTo(1024);

        maxConcurrency = 200;
        use(server);
        assertThat(status().limit()).isEqualTo(66);

        liveNodes.set(500);
        assertThat(status().limit()).isEqualTo(1);
    }

    @Test
    void clientsGoFirstThenRefreshesThenWarming() {
        Gate gate = takeTheOnlyPermit();
        RecordingReceiver last = send(request(HttpMethod.GET, "/warming"), Priority.WARMING, loop);
        send(request(HttpMethod.GET, "/refresh"), Priority.REFRESH, loop);
        get("/client-1");
        get("/cancelled").with(Call::cancel);
        get("/client-2");

        gate.open();
        last.status();

        assertThat(server.calls())
                .extracting(ReceivedRequest::path)
                .containsExactly("/held", "/client-1", "/client-2", "/refresh", "/warming");
    }

    @Test
    void anUploadWaitsInTheQueueWithItsFirstPart() {
        Gate gate = takeTheOnlyPermit();
        server.on("/echo", request -> ok().body(request.body()));
        RecordingReceiver receiver = upload("/echo", 2).write("a");
        receiver.with(call -> assertThat(call.isWritable()).isFalse());
        receiver.onWritable = () -> receiver.write("b").finish();

        gate.open();

        assertThat(receiver.text()).isEqualTo("ab");
    }

    @Test
    void aFullQueueRejectsItsLeastUrgentRequest() {
        takeTheOnlyPermit();
        List<RecordingReceiver> refreshes = on(loop, () -> many(ConcurrencyLimiter.MAX_QUEUED, Priority.REFRESH, loop));

        RecordingReceiver warming = send(request(HttpMethod.GET, "/"), Priority.WARMING, loop);
        assertThat(warming.problem().status()).isEqualTo(503);
        assertThat(warming.problem().retryAfterSeconds()).isEqualTo(1);

        RecordingReceiver client = get("/");
        assertThat(refreshes.get(ConcurrencyLimiter.MAX_QUEUED - 1).problem()).isEqualTo(OriginProblems.OVERLOADED);
        assertThat(client.isOver()).isFalse();
        assertThat(status().queued()).isEqualTo(ConcurrencyLimiter.MAX_QUEUED);
        on(
                loop,
                () -> refreshes.stream()
                        .map(receiver -> receiver.with(Call::cancel))
                        .toList());
    }

    @Test
    void theWaitInTheQueueIsLimited() {
        timeout = Duration.ofMillis(50);
        takeTheOnlyPermit();

        assertThat(get("/").problem().cause()).isEqualTo(Cause.CONNECTION_LIMIT_REACHED);
        assertThat(status().queued()).isZero();
    }

    @Test
    void anEventStreamHoldsNoPermit() {
        maxConcurrency = 1;
        server.raw(
                "/events",
                (request, wire) -> wire.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n:"));

        get("/events").awaitText(":");
        get("/events").awaitText(":");

        assertThat(status().inFlight()).isZero();
        assertThat(status().servers().get(0).inFlight()).isZero();
    }

    @Test
    void aLongDownloadOrUploadReleasesItsPermitButASlowResponseDoesNot() {
        maxConcurrency = 1;
        server.raw("/download", (request, wire) -> wire.write("HTTP/1.1 200 OK\r\n\r\na"));
        Gate gate = server.holding("/slow", request -> ok());
        get("/download").awaitText("a");
        upload("/upload", 2).write("a");
        get("/slow");
        assertThat(status().queued()).isEqualTo(2);

        advance(OriginCall.STREAM_MILLIS);
        until(() -> server.calls("/upload").size() == 1);
        advance(OriginCall.STREAM_MILLIS);
        gate.awaitArrivals(1);

        advance(OriginCall.STREAM_MILLIS);
        awaitSweep();
        assertThat(status().inFlight()).isEqualTo(1);
    }

    private Gate takeTheOnlyPermit() {
        maxConcurrency = 1;
        Gate gate = server.holding("/held", request -> ok());
        get("/held");
        return gate.awaitArrivals(1);
    }

    private List<RecordingReceiver> many(int count, Priority priority, EventLoop on) {
        return IntStream.range(0, count)
                .mapToObj(i -> send(request(HttpMethod.GET, "/" + i), priority, on))
                .toList();
    }

    private static <T> T on(EventLoop loop, Supplier<T> task) {
        return loop.submit(task::get).syncUninterruptibly().getNow();
    }
}
