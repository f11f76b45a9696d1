package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Body;
import dev.herdless.http.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** A response of the admin API. */
record AdminResponse(int status, Map<String, String> headers, Body body) {
    private static final int MIN_GZIP_BYTES = 16 * 1024;

    static AdminResponse of(int status, String contentType, byte[] body) {
        return new AdminResponse(status, Map.of("Content-Type", contentType), Body.of(body));
    }

    static AdminResponse of(Problem problem) {
        return of(problem.status(), "application/problem+json", problem.body().toByteArray());
    }

    static AdminResponse text(int status, String line) {
        return of(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    /** Ends with a newline, so that a shell's prompt does not follow on the same line. */
    static AdminResponse json(int status, Object value) {
        byte[] json = AdminJson.write(value);
        byte[] line = Arrays.copyOf(json, json.length + 1);
        line[json.length] = '\n';
        return of(status, "application/json", line);
    }

    AdminResponse with(String name, String value) {
        Map<String, String> extended = new HashMap<>(headers);
        extended.put(name, value);
        return new AdminResponse(status, extended, body);
    }

    /** With hundreds of routes, each scrape and each poll of the dashboard would otherwise send up to megabytes. */
    AdminResponse gzippedIfLarge() {
        if (body.size() < MIN_GZIP_BYTES) {
            return this;
        }
        Body.Builder compressed = new Body.Builder(-1);
        try (InputStream plain = body.stream();
                OutputStream gzip = new FastGzipStream(compressed)) {
            plain.transferTo(gzip);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new AdminResponse(status, headers, compressed.build()).with("Content-Encoding", "gzip");
    }

    private static final class FastGzipStream extends GZIPOutputStream {
        FastGzipStream(OutputStream out) throws IOException {
            super(out);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }
}
