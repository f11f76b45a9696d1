package dev.herdless.loadtest.chaos;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.loadtest.history.Read.Pace;
import dev.herdless.loadtest.history.ReadResult.Served;
import dev.herdless.loadtest.history.Received;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;

/** A response whose head has come, and whose body a client takes at its own pace. */
final class Download {
    private static final int PIECE_BYTES = 16 * 1024;
    private static final long LONGEST_PAUSE_MILLIS = 100;
    private static final long LONGEST_STALL_MILLIS = 3000;

    private final HttpResponse<InputStream> response;
    private final LongSupplier nanos;
    private final long headNanos;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private long firstByteNanos;

    Download(HttpResponse<InputStream> response, LongSupplier nanos) {
        this.response = response;
        this.nanos = nanos;
        this.headNanos = nanos.getAsLong();
        this.firstByteNanos = headNanos;
    }

    static String cacheStatus(HttpResponse<?> response) {
        return response.headers().firstValue("cache-status").orElse("");
    }

    /** Returns false if the client left before the end. */
    boolean take(Pace pace) throws IOException, InterruptedException {
        var random = ThreadLocalRandom.current();
        try (InputStream in = response.body()) {
            byte[] piece = new byte[PIECE_BYTES];
            for (int length = in.read(piece); length >= 0; length = in.read(piece)) {
                boolean first = body.size() == 0;
                body.write(piece, 0, length);
                if (first) {
                    firstByteNanos = nanos.getAsLong();
                }
                if (pace == Pace.SLOW || (first && pace != Pace.QUICK)) {
                    Thread.sleep(random.nextLong(pace == Pace.SLOW ? LONGEST_PAUSE_MILLIS : LONGEST_STALL_MILLIS));
                }
                if (pace == Pace.LEAVING) {
                    return false;
                }
            }
        }
        return true;
    }

    Received received() {
        Fields fields = FaultyOrigin.fields(response.headers().map());
        byte[] bytes = body.toByteArray();
        if (fields.has(Header.CONTENT_ENCODING)) {
            fields.remove(Header.CONTENT_LENGTH);
            bytes = decoded(bytes);
        }
        String status = cacheStatus(response);
        return new Received(
                response.statusCode(),
                fields,
                served(status),
                status.contains("; stored"),
                headNanos,
                firstByteNanos,
                bytes);
    }

    /** A body that cannot be decompressed is returned as it is, so the checker reports it as corrupt. */
    private static byte[] decoded(byte[] compressed) {
        try (var plain = new GZIPInputStream(new ByteArrayInputStream(compressed))) {
            return plain.readAllBytes();
        } catch (IOException damaged) {
            return compressed;
        }
    }

    private static Served served(String cacheStatus) {
        if (cacheStatus.contains("ttl=-")) {
            return Served.STALE;
        }
        if (!cacheStatus.contains("; hit")) {
            return Served.FORWARDED;
        }
        return cacheStatus.endsWith("detail=memory") ? Served.FRESH_FROM_MEMORY : Served.FRESH_FROM_REDIS;
    }
}
