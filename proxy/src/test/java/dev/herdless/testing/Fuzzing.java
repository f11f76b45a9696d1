package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import io.netty.handler.codec.http.HttpMethod;

/** What the targets of {@code scripts/fuzz} share. */
public final class Fuzzing {
    private Fuzzing() {}

    /** The bytes as the decoder would let them through: no controls, and no spaces at the ends. */
    public static String headerValue(byte[] data) {
        return new String(data, ISO_8859_1)
                .replaceAll("[\\x00-\\x08\\x0a-\\x1f\\x7f]", "")
                .trim();
    }

    /** The bytes as they may stand in a request's target. */
    public static String targetPart(byte[] data) {
        return headerValue(data).replaceAll("[ \t#]", "");
    }

    /** The target is taken as it is, without escaping. */
    public static Request request(String method, String target, Fields fields, int bodyLength) {
        return new Request(
                HttpMethod.valueOf(method), target, fields, "shop.test", false, "1.1", "192.0.2.1", bodyLength);
    }
}
