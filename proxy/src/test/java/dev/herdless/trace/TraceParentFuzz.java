package dev.herdless.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.testing.Fuzzing;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A target for {@code scripts/fuzz}: the check agrees with the W3C's grammar, and what is passed on is valid. */
public final class TraceParentFuzz {
    private static final Pattern GRAMMAR = Pattern.compile(
            "(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(?:-.*)?",
            Pattern.DOTALL);

    private TraceParentFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String header = Fuzzing.headerValue(data);
        Matcher parts = GRAMMAR.matcher(header);

        assertThat(TraceParent.isValid(header)).isEqualTo(parts.matches());
        if (parts.matches()) {
            assertThat(TraceParent.traceId(header)).isEqualTo(parts.group(1));
            assertThat(TraceParent.parentId(header)).isEqualTo(parts.group(2));
            assertThat(TraceParent.isSampled(header)).isEqualTo(Integer.parseInt(parts.group(3), 16) % 2 == 1);

            Fields fields = new Fields().add("traceparent", header).add("tracestate", "a=b");
            TraceParent.set(fields, parts.group(1), parts.group(2));
            assertThat(TraceParent.find(fields)).matches(GRAMMAR).contains(parts.group(1));
            assertThat(fields.lines("tracestate")).containsExactly("a=b");
        }
    }
}
