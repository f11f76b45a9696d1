package dev.herdless.scenarios;

import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import java.util.function.Function;

/** An origin whose every answer can be told from the others: its body is {@code v1}, then {@code v2}, and so on. */
public final class OriginHandlers {
    private OriginHandlers() {}

    public static Function<ReceivedRequest, OriginResponse> numbered(String... headerLines) {
        return numbered(200, headerLines);
    }

    public static Function<ReceivedRequest, OriginResponse> numbered(int status, String... headerLines) {
        return call -> {
            OriginResponse answer = OriginResponse.status(status).body("v" + call.number());
            for (String line : headerLines) {
                answer.header(line.split(": ", 2)[0], line.split(": ", 2)[1]);
            }
            return answer;
        };
    }

    /** Says which value of a request header each answer was made for. */
    public static Function<ReceivedRequest, OriginResponse> echoing(String requestHeader, String... headerLines) {
        return call -> numbered(headerLines).apply(call).body("for " + call.header(requestHeader));
    }

    /** Never changes, and says so with a 304 to whoever has its entity tag. */
    public static Function<ReceivedRequest, OriginResponse> unchanging(String... headerLines) {
        return call -> numbered("\"1\"".equals(call.header("If-None-Match")) ? 304 : 200, headerLines)
                .apply(call)
                .header("ETag", "\"1\"")
                .body("same");
    }
}
