package dev.herdless.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Locale;

/**
 * An error response that Herdless generates itself, as {@code application/problem+json} (RFC 9457) with a {@code
 * Proxy-Status} header.
 *
 * @param detail shown to the client, so it must not contain an address or a secret
 * @param retryAfterSeconds 0 for no {@code Retry-After}
 */
public record Problem(Cause cause, int status, String detail, long retryAfterSeconds) {
    /** The error types of RFC 9209 §2.3 that can arise here, each with its usual status. */
    public enum Cause {
        DNS_ERROR(502),
        DNS_TIMEOUT(504),
        DESTINATION_UNAVAILABLE(503),
        CONNECTION_REFUSED(502),
        CONNECTION_TERMINATED(502),
        CONNECTION_TIMEOUT(504),
        CONNECTION_LIMIT_REACHED(503),
        TLS_PROTOCOL_ERROR(502),
        TLS_CERTIFICATE_ERROR(502),
        HTTP_REQUEST_ERROR(400),
        HTTP_RESPONSE_INCOMPLETE(502),
        HTTP_RESPONSE_HEADER_SECTION_SIZE(502),
        HTTP_RESPONSE_TIMEOUT(504),
        HTTP_PROTOCOL_ERROR(502),
        PROXY_INTERNAL_RESPONSE(503),
        PROXY_INTERNAL_ERROR(500),
        PROXY_LOOP_DETECTED(502);

        private final int status;

        Cause(int status) {
            this.status = status;
        }
    }

    public Problem(Cause cause, String detail) {
        this(cause, cause.status, detail, 0);
    }

    /** The client's request is at fault. */
    public static Problem ofRequest(int status, String detail) {
        return new Problem(Cause.HTTP_REQUEST_ERROR, status, detail, 0);
    }

    /** Whether the request may have reached the origin, although no response came. */
    public boolean mayHaveReachedOrigin() {
        return switch (cause) {
            case CONNECTION_TERMINATED,
                    HTTP_RESPONSE_INCOMPLETE,
                    HTTP_RESPONSE_HEADER_SECTION_SIZE,
                    HTTP_RESPONSE_TIMEOUT,
                    HTTP_PROTOCOL_ERROR -> true;
            default -> false;
        };
    }

    public Problem retryAfter(long seconds) {
        return new Problem(cause, status, detail, seconds);
    }

    public ResponseHead head(long wallMillis) {
        Fields fields = new Fields()
                .add(Header.DATE, HttpDate.format(wallMillis))
                .add(Header.CONTENT_TYPE, "application/problem+json")
                .add(Header.CONTENT_LENGTH, Integer.toString(body().size()))
                .add(Header.CACHE_CONTROL, "no-store")
                .add(Header.PROXY_STATUS, "herdless; error=" + cause.name().toLowerCase(Locale.ROOT));
        if (retryAfterSeconds > 0) {
            fields.add(Header.RETRY_AFTER, Long.toString(retryAfterSeconds));
        }
        return new ResponseHead(status, fields);
    }

    public Body body() {
        String json = "{\"title\":\"" + HttpResponseStatus.valueOf(status).reasonPhrase() + "\",\"status\":" + status
                + ",\"detail\":\"" + new String(JsonStringEncoder.getInstance().quoteAsString(detail)) + "\"}\n";
        return Body.of(json.getBytes(UTF_8));
    }
}
