package dev.herdless.loadtest.load;

import dev.herdless.loadtest.origin.SampleOrigin;
import io.netty.handler.codec.http.HttpHeaders;
import java.nio.ByteBuffer;

/** A complete response, with the {@link System#nanoTime} at which its request was due, was sent and completed. */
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

    /** When the sample origin produced this response. For a cache hit, that is the time of the original fetch. */
    public long madeNanos() {
        return Long.parseLong(headers.get(SampleOrigin.MADE_AT));
    }

    public String cacheStatus() {
        return headers.get("Cache-Status", "");
    }

    /** Whether this is, byte for byte, the sample origin's response to the request. */
    public boolean matchesOrigin() {
        return status == 200 && request.expectedBody().matches(body);
    }
}
