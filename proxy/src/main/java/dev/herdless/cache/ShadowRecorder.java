package dev.herdless.cache;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.route.Route;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Summarises a response that passes through a shadow route, so that the listener can work out what caching would have
 * done.
 */
final class ShadowRecorder {
    private final Request request;
    private final Route route;
    private final Admission admission;
    private final CRC32C checksum = new CRC32C();
    private @Nullable ResponseHead head;
    private long bodyBytes;

    ShadowRecorder(Request request, Route route, Admission admission) {
        this.request = request;
        this.route = route;
        this.admission = admission;
    }

    void head(ResponseHead response) {
        head = response;
    }

    void add(ByteBuf part) {
        bodyBytes += part.readableBytes();
        checksum.update(ByteBufUtil.getBytes(part));
    }

    void report(CacheListener listener, long elapsedMillis) {
        listener.shadowed(new CacheListener.Shadowed(
                request, route, admission, requireNonNull(head), bodyBytes, checksum.getValue(), elapsedMillis));
    }
}
