package dev.herdless.loadtest.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.TimedResponse;
import dev.herdless.loadtest.origin.SampleOrigin;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HotKeyScenarioTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a fresh hit,                        0,  9999, 10001, false, false",
        "a hit past its lifetime,            0, 10001, 10002, true,  false",
        "a hit from a server that paused,    0,  5000,  5900, false, false",
        "a hit just after a refresh,         1,     0,     2, false, false",
        "a wait for the origin,            320,     0,   321, false, true"
    })
    void responsesAreJudgedByTheOriginsClock(
            String name, long madeMillis, long dueMillis, long doneMillis, boolean stale, boolean waited) {
        var headers = new DefaultHttpHeaders().set(SampleOrigin.MADE_AT, madeMillis * 1_000_000);
        var response = new TimedResponse(
                LoadRequest.get("/"),
                0,
                dueMillis * 1_000_000,
                dueMillis * 1_000_000,
                doneMillis * 1_000_000,
                200,
                headers,
                ByteBuffer.allocate(0));

        assertThat(HotKeyScenario.isStale(response, Duration.ofSeconds(10))).isEqualTo(stale);
        assertThat(HotKeyScenario.waitedForOrigin(response)).isEqualTo(waited);
    }
}
