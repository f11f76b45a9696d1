package dev.herdless.loadtest.origin;

import static java.util.Objects.requireNonNullElse;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a URL's query asks of the sample origin, as in {@code /a?delay=320&size=1024&cache=max-age=10}.
 *
 * @param delayMillis {@code delay}: how long the response takes
 * @param status {@code status}: an error status to send instead of 200
 * @param sizeBytes {@code size}: the body's length
 * @param repeat {@code repeat}: how many times the body is sent, for very long bodies
 * @param spreadMillis {@code spread}: the time from the body's first part to its last
 * @param sentPercent {@code break}: how much of the body is sent before the connection is closed
 * @param framing {@code framing}: how the body's end is marked
 * @param cacheControl {@code cache}: the response's Cache-Control
 * @param vary {@code vary}: a request header that the body depends on
 * @param tag {@code tag}: the response's Surrogate-Key
 * @param corpus {@code corpus}: where the body comes from, if it is to be a document of its own
 */
public record ResponseSpec(
        String target,
        long delayMillis,
        int status,
        int sizeBytes,
        int repeat,
        long spreadMillis,
        int sentPercent,
        Framing framing,
        @Nullable String cacheControl,
        @Nullable String vary,
        @Nullable String tag,
        @Nullable Corpus corpus) {
    private static final int MAX_REPEAT = 10_000;

    /** How the body's end is marked. */
    public enum Framing {
        LENGTH,
        CHUNKED,
        /** Chunked, and declared to be NDJSON that must not be buffered. */
        STREAM
    }

    /** Throws IllegalArgumentException if a number is malformed or out of range. */
    public static ResponseSpec parse(String target, long defaultDelayMillis) {
        var query = new QueryStringDecoder(target).parameters();
        return new ResponseSpec(
                target,
                number(query, "delay", defaultDelayMillis, 0, Integer.MAX_VALUE),
                status(query),
                (int) number(query, "size", 1024, SampleBody.MIN_BYTES, SampleBody.MAX_BYTES),
                (int) number(query, "repeat", 1, 1, MAX_REPEAT),
                number(query, "spread", 0, 0, Integer.MAX_VALUE),
                (int) number(query, "break", 100, 0, 100),
                Framing.valueOf(
                        requireNonNullElse(text(query, "framing"), "length").toUpperCase(Locale.ROOT)),
                text(query, "cache"),
                text(query, "vary"),
                text(query, "tag"),
                corpus(query));
    }

    public boolean breaksOff() {
        return sentPercent < 100;
    }

    /** The only correct body for a request with these headers and this body. */
    public SampleBody body(Function<String, @Nullable String> header, String requestBody) {
        if (corpus != null) {
            return new SampleBody(corpus.document(target, sizeBytes));
        }
        var variant = vary == null ? null : header.apply(vary);
        return new SampleBody(target + ' ' + variant + ' ' + header.apply("Authorization") + requestBody, sizeBytes);
    }

    private static @Nullable Corpus corpus(Map<String, List<String>> query) {
        var name = text(query, "corpus");
        return name == null ? null : Corpus.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private static int status(Map<String, List<String>> query) {
        return query.containsKey("status") ? (int) number(query, "status", 0, 400, 599) : 200;
    }

    private static @Nullable String text(Map<String, List<String>> query, String name) {
        var values = query.get(name);
        return values == null ? null : values.get(0);
    }

    private static long number(Map<String, List<String>> query, String name, long absent, long min, long max) {
        var text = text(query, name);
        long value = text == null ? absent : Long.parseLong(text);
        if (value < min || value > max) {
            throw new IllegalArgumentException(name + " must be from " + min + " to " + max);
        }
        return value;
    }
}
