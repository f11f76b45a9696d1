package dev.herdless.scenarios;

import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import java.util.function.Function;

/** Handlers for a scripted origin, whose bodies show a test which fetch a response came from. */
public final class OriginHandlers {
    private OriginHandlers() {}

    /** The body is {@code v1} for the first request to a path, {@code v2} for the second, and so on. */
    public static Function<ReceivedRequest, OriginResponse> numbered(String... headerLines) {
        return numbered(200, headerLines);
    }

    public static Function<ReceivedRequest, OriginResponse> numbered(int status, String... headerLines) {
        return call -> {
            OriginResponse response = OriginResponse.status(status).body("v" + call.number());
            for (String line : headerLines) {
                response.header(line.split(": ", 2)[0], line.split(": ", 2)[1]);
            }
            return response;
        };
    }

    /** The body is {@code "for "} followed by the value of this request header. */
    public static Function<ReceivedRequest, OriginResponse> echoing(String requestHeader, String... headerLines) {
        return call -> numbered(headerLines).apply(call).body("for " + call.header(requestHeader));
    }

    /** The body is always {@code same}. A request that carries its entity tag gets a 304. */
    public static Function<ReceivedRequest, OriginResponse> unchanging(String... headerLines) {
        return call -> numbered("\"1\"".equals(call.header("If-None-Match")) ? 304 : 200, headerLines)
                .apply(call)
                .header("ETag", "\"1\"")
                .body("same");
    }
}
