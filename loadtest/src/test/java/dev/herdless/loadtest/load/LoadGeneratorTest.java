package dev.herdless.loadtest.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.origin.SampleOrigin;
import dev.herdless.loadtest.rig.Rig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LoadGeneratorTest {
    @AutoClose
    private final SampleOrigin origin = new SampleOrigin(new InetSocketAddress(Rig.LOOPBACK, 0), Duration.ZERO);

    private final List<Integer> ports = List.of(origin.port());

    LoadGeneratorTest() throws IOException {}

    @Test
    void aSlowServerDoesNotSlowTheScheduleAndIsChargedForTheQueue() {
        var responses = new ArrayList<TimedResponse>();
        var fetches = origin.watch("/slow");

        var results = LoadGenerator.run(
                Load.steady(ports, 1000, Duration.ofMillis(10), n -> LoadRequest.get("/slow?delay=20"))
                        .connectionsPerPort(1)
                        .listener(responses::add));

        assertThat(results.succeeded()).isEqualTo(10);
        assertThat(responses.get(9).dueNanos() - responses.get(0).dueNanos()).isEqualTo(9_000_000);
        assertThat(results.latencyNanos().max()).isGreaterThanOrEqualTo((10 * 20 - 9) * 1e6);
        assertThat(fetches.total()).isEqualTo(10);
        assertThat(fetches.mostAtOnce()).isEqualTo(1);
    }

    @Test
    void refusedConnectionsAndErrorStatusesAreFailures() throws IOException {
        var oneClosed = List.of(origin.port(), Rig.freePort());

        var results = LoadGenerator.run(Load.batch(oneClosed, 100, n -> LoadRequest.get(n < 10 ? "/?size=1" : "/")));

        assertThat(results.succeeded()).isEqualTo(45);
        assertThat(results.failures()).isEqualTo("{cannot connect=50, status 400=5}");
    }

    @Test
    void requestsWithoutAResponseAreFailures() {
        var results = LoadGenerator.run(
                Load.batch(ports, 40, n -> LoadRequest.get("/?delay=600000")).timeout(Duration.ofMillis(50)));

        assertThat(results.failures()).isEqualTo("{no response in time=40}");
    }

    @Test
    void anotherRequestsBodyOrACorruptOneDoesNotMatch() {
        var request = LoadRequest.get("/a?vary=Accept-Language").with("Accept-Language", "ko");
        var right = request.expectedBody();

        assertThat(right.matches(right.bytes())).isTrue();
        assertThat(right.matches(right.bytes().limit(1023))).isFalse();
        assertThat(right.matches(right.bytes().put(700, (byte) '~'))).isFalse();
        assertThat(List.of(
                        request.replace("/a", "/b"),
                        request.with("Accept-Language", "en"),
                        request.with("Authorization", "Bearer other")))
                .noneMatch(other -> right.matches(other.expectedBody().bytes()));
    }
}
