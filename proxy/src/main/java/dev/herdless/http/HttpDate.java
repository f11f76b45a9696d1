package dev.herdless.http;

import io.netty.handler.codec.DateFormatter;
import java.util.Date;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses and formats HTTP dates (RFC 9110 §5.6.7). */
public final class HttpDate {
    /** Netty's parser is lenient, because it is meant for cookies, so the three legal formats are checked first. */
    private static final Pattern LEGAL = Pattern.compile(
            "\\w{3}, \\d\\d \\w{3} \\d{4} \\d\\d:\\d\\d:\\d\\d GMT"
                    + "|\\w{6,9}, \\d\\d-\\w{3}-\\d\\d \\d\\d:\\d\\d:\\d\\d GMT"
                    + "|\\w{3} \\w{3} [ \\d]\\d \\d\\d:\\d\\d:\\d\\d \\d{4}",
            Pattern.CASE_INSENSITIVE);

    private record Second(long epochSecond, String text) {}

    private static volatile Second latest = new Second(-1, "");

    private HttpDate() {}

    /** Milliseconds since 1970; empty if the date is absent or malformed. */
    @SuppressWarnings("JavaUtilDate")
    public static OptionalLong parse(@Nullable String text) {
        Date date = text != null && LEGAL.matcher(text).matches() ? DateFormatter.parseHttpDate(text) : null;
        return date == null ? OptionalLong.empty() : OptionalLong.of(date.getTime());
    }

    @SuppressWarnings("JavaUtilDate")
    public static String format(long wallMillis) {
        Second second = latest;
        if (second.epochSecond != wallMillis / 1000) {
            second = new Second(wallMillis / 1000, DateFormatter.format(new Date(wallMillis)));
            latest = second;
        }
        return second.text;
    }
}
