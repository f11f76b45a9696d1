package dev.herdless.loadtest.load;

import dev.herdless.loadtest.origin.SampleOrigin;
import io.netty.handler.codec.http.HttpHeaders;
import java.nio.ByteBuffer;

/** A whole response, with the {@link System#nanoTime} at which its request was due, was sent and was answered. */
public record TimedResponse(
        LoadRequest request,
        int port,
        long dueNanos,
        long sentNanos,
        long doneNanos,
        int status,
        HttpHeaders headers,
        ByteBuffer body) {
    public long latencyNanos() {
        return doneNanos - dueNanos;
    }

    /** When the sample origin sent the answer that this is a copy of. */
    public long madeNanos() {
        return Long.parseLong(headers.get(SampleOrigin.MADE_AT));
    }

    public String cacheStatus() {
        return headers.get("Cache-Status", "");
    }

    /** Whether this is, byte for byte, what the sample origin answers to the request. */
    public boolean isTheOrigins() {
        return status == 200 && request.document().matches(body);
    }
}
