package dev.herdless.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Downloads a key set. The class, and with it the client's thread, is loaded only if a verifier names a URL. */
final class KeyDownload {
    /** Once for the response's head, and once for all of its body. */
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** Herdless connects only to hosts that its configuration names. */
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .build();

    private KeyDownload() {}

    /** Blocks. A body that is too long is cut, and so does not parse. */
    static String get(URI url) throws IOException {
        HttpRequest request = HttpRequest.newBuilder(url)
                .timeout(TIMEOUT)
                .header("Accept", "application/json, */*")
                .build();
        try {
            HttpResponse<InputStream> response = CLIENT.send(request, HttpResponse.BodyHandlers.ofInputStream());
            try (InputStream body = response.body()) {
                if (response.statusCode() != 200) {
                    throw new IOException("the server responded with " + response.statusCode());
                }
                return readInTime(body);
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private static String readInTime(InputStream body) throws IOException {
        CompletableFuture.delayedExecutor(TIMEOUT.toMillis(), MILLISECONDS, Runnable::run)
                .execute(() -> abort(body));
        try {
            return new String(body.readNBytes(SigningKeys.MAX_TEXT_BYTES), UTF_8);
        } catch (IOException closed) {
            throw new IOException("its response broke off, or took over " + TIMEOUT.toSeconds() + " s", closed);
        }
    }

    /** The client's own timeout ends with the head. Closing the body makes a read of it fail. */
    private static void abort(InputStream body) {
        try {
            body.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
