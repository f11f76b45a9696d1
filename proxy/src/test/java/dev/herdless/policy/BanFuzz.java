package dev.herdless.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Targets;
import dev.herdless.testing.Fuzzing;
import java.util.List;

/** A target for {@code scripts/fuzz}: any expression is read or refused with a reason, and one that quotes a text names it. */
public final class BanFuzz {
    private static final List<String> HEADERS =
            List.of("X-Url", "X-Host", "X-Cache-Tags", "Surrogate-Key", "X-Purge-Method");

    /** How the plug-ins write a list of tags. */
    private static final List<String> TAG_FORMS =
            List.of("((^|,)%s(,|$))|((^|,)other(,|$))", "(^|,)(other|%s)(,|$)", "(%s|other)(,.+)?$");

    private BanFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String value = Fuzzing.headerValue(data);
        for (String header : HEADERS) {
            readOrRefuse("/", header, value);
        }
        readOrRefuse("/" + Fuzzing.targetPart(data), "X-Purge-Method", "regex");

        // Purges split tags at spaces, commas and quotes. Bars and anchors may be refused even when they are quoted.
        String text = value.replaceAll("[ \t,\"|^$]", "");
        String quoted = text.replaceAll("\\p{Punct}", "\\\\$0");
        String prefix = read("/", "X-Url", "^/p" + quoted + ".*").prefixes().get(0);
        assertThat(Targets.escape(prefix)).isEqualTo(Targets.withNormalEscapes("/p" + text));
        for (String form : TAG_FORMS) {
            assertThat(read("/", "X-Cache-Tags", form.formatted("t" + quoted)).tags())
                    .containsExactlyInAnyOrder("other", new String(("t" + text).getBytes(ISO_8859_1), UTF_8));
        }
    }

    private static void readOrRefuse(String target, String header, String value) {
        try {
            assertThat(read(target, header, value).prefixes()).allMatch(prefix -> prefix.startsWith("/"));
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
        }
    }

    private static PurgeRequest read(String target, String header, String value) {
        return PurgeSyntax.read(Fuzzing.request("BAN", target, new Fields().add(header, value), 0));
    }
}
