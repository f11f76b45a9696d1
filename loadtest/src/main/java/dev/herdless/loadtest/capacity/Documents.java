package dev.herdless.loadtest.capacity;

import static java.util.stream.Collectors.joining;

import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.origin.Corpus;
import dev.herdless.loadtest.throughput.Traffic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/** The sample origin's documents of one corpus and size. Consecutive keys are on different routes. */
public record Documents(Corpus corpus, int sizeBytes) {
    /** The typical response of an API. */
    public static final Documents TYPICAL = new Documents(Corpus.JSON, 3072);

    /** Declares the routes to Herdless, and sets nothing on them. */
    public static final String ROUTES = IntStream.range(0, Corpus.ROUTES)
            .mapToObj("{path: /api/%d/**}"::formatted)
            .collect(joining(", ", "routes: [", "]"));

    static final String PREFIX = "/api/";

    private static final int GZIP_SAMPLES = 10 * Corpus.ROUTES;

    /** Requests for these documents. Each series has keys of its own. */
    public Traffic traffic(String series) {
        return new Traffic(LoadRequest.get(
                PREFIX + Traffic.ROUTE + "/" + series + Traffic.KEY + "?corpus=" + corpus + "&size=" + sizeBytes));
    }

    /** How many of these bodies make up this many MiB. */
    public int countIn(int mebibytes) {
        return (int) (((long) mebibytes << 20) / sizeBytes);
    }

    /** Their size divided by their size in gzip, each compressed by itself at the default level. */
    public double gzipRatio() throws IOException {
        var traffic = traffic("");
        var compressed = new ByteArrayOutputStream();
        for (int key = 0; key < GZIP_SAMPLES; key++) {
            try (var gzip = new GZIPOutputStream(compressed)) {
                gzip.write(traffic.request(key).expectedBody().bytes().array());
            }
        }
        return (double) GZIP_SAMPLES * sizeBytes / compressed.size();
    }
}
