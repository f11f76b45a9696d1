package dev.herdless.loadtest.throughput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.throughput.Traffic.Expected;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RoundTest {
    private static final String H2LOAD = """
            Application protocol: h2
            Main benchmark duration is over for thread #0. Stopping all clients.

            finished in 1.05s, 41230.00 req/s, 44.63MB/s
            requests: 41230 total, 41486 started, 41230 done, 41227 succeeded, 3 failed, 0 errored, 0 timeout
            status codes: 41227 2xx, 0 3xx, 0 4xx, 3 5xx
            traffic: 44.63MB (46798123) total, 3.66MB (3834390) headers (space savings 41.51%), 40.26MB (42219520) data
            """;

    private final Traffic hits = new Traffic(LoadRequest.get("/"));
    private final ToolCounts clean = new ToolCounts(10_064, 10_000, 12_000_000, 0);

    @Test
    void readsTheToolsCounts() throws IOException {
        assertThat(ToolCounts.ofH2load(H2LOAD)).isEqualTo(new ToolCounts(41_486, 41_230, 46_798_123, 3));
        assertThat(ToolCounts.ofWrk("Requests/sec: 9.50\nsent=12 completed=10 bytes=5000000000 failed=1"))
                .isEqualTo(new ToolCounts(12, 10, 5_000_000_000L, 1));
    }

    @Test
    void outputWithoutCountsOrWithoutHttp2IsAnError() {
        assertThatIOException().isThrownBy(() -> ToolCounts.ofWrk("unable to connect to 127.0.0.1:1"));
        assertThatIOException().isThrownBy(() -> ToolCounts.ofH2load(H2LOAD.replace(": h2", ": http/1.1")));
    }

    @Test
    void theRateIsPerSecondOfCpuNotOfTheClock() {
        assertThat(round(clean, 0).perCpuSecond()).isEqualTo(20_000);
        assertThat(round(clean, 0).perSecond()).isEqualTo(10_000);
    }

    @Test
    void aRoundCountsOnlyIfItDidTheWorkItIsNamedFor() {
        var passed = new Traffic(LoadRequest.get("/")).expecting(Expected.PASS);

        assertThat(round(clean, 0).fault(hits, 1024)).isEmpty();
        assertThat(round(clean, 10_000).fault(passed, 1024)).isEmpty();
        assertThat(round(clean, 500).fault(hits, 1024)).contains("500 fetches for 10000 requests");
        assertThat(round(clean, 500).fault(passed, 1024)).isPresent();
        assertThat(round(clean, 0).fault(hits, 65_536)).isPresent();
        assertThat(round(clean, 0).fault(hits, 0)).isPresent();
        assertThat(round(new ToolCounts(10_064, 10_000, 12_000_000, 1), 0).fault(hits, 1024))
                .isPresent();
    }

    private static Round round(ToolCounts counts, long fetches) {
        return new Round(counts, fetches, Duration.ofSeconds(1), Duration.ofMillis(500), Duration.ZERO);
    }
}
