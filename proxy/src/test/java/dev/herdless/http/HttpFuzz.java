package dev.herdless.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Fuzzing;
import java.util.List;
import java.util.Locale;

/** Targets for {@code scripts/fuzz}. No parser of a field may throw, whatever a peer sends. */
public final class HttpFuzz {
    private HttpFuzz() {}

    public static final class OfDirectives {
        public static void fuzzerTestOneInput(byte[] data) {
            String value = Fuzzing.headerValue(data);
            Directives parsed = Directives.parse(value);

            assertThat(parsed.seconds("max-age")).isBetween(Directives.ABSENT, 1L << 31);
            assertThat(parsed.uncachedFields()).doesNotContain("");
            assertThat(Directives.parse(value + ", private").has("private")).isTrue();
            assertThat(Directives.parse("no-store, " + value).has("no-store")).isTrue();
            assertThat(Directives.parse(value + ", max-age=5").seconds("max-age"))
                    .isBetween(0L, 5L);
            Directives targeted = Directives.targeted(new Fields().add(Header.CDN_CACHE_CONTROL, value));
            assertThat(targeted == null ? 0 : targeted.seconds("max-age")).isBetween(Directives.ABSENT, 1L << 31);
        }
    }

    public static final class OfVary {
        private static final String PEER = "192.0.2.1";

        public static void fuzzerTestOneInput(byte[] data) {
            String value = Fuzzing.headerValue(data);
            Vary vary = Vary.of(Syntax.split(value, ','));

            if (!vary.matchesNothing()) {
                assertThat(Vary.of(Syntax.split(String.join(",", vary.names()), ',')))
                        .isEqualTo(vary);
            }
            Vary two = Vary.of(List.of("a", "b"));
            assertThat(two.select(new Fields().add("a", value), PEER))
                    .isNotEqualTo(two.select(new Fields().add("b", value), PEER))
                    .isNotEqualTo(two.select(new Fields(), PEER));
            assertThat(Vary.of(List.of("accept-language"))
                            .select(new Fields().add("accept-language", value), PEER)
                            .chars()
                            .filter(c -> c == '\n'))
                    .hasSize(1);
        }
    }

    public static final class OfAcceptEncoding {
        public static void fuzzerTestOneInput(byte[] data) {
            String value = Fuzzing.headerValue(data);
            AcceptEncoding parsed = AcceptEncoding.parse(value);

            assertThat(parsed.best() == Coding.IDENTITY || parsed.acceptable().contains(parsed.best()))
                    .isTrue();
            assertThat(AcceptEncoding.parse(value + ", gzip;q=0").acceptable()).doesNotContain(Coding.GZIP);
            if (!value.contains("*") && !value.toLowerCase(Locale.ROOT).contains("gzip")) {
                assertThat(parsed.acceptable()).doesNotContain(Coding.GZIP);
            }
        }
    }

    public static final class OfRanges {
        public static void fuzzerTestOneInput(byte[] data) {
            for (int size : new int[] {0, 1, 1000, Integer.MAX_VALUE}) {
                if (ByteRange.select("bytes=" + Fuzzing.headerValue(data), size) instanceof ByteRange.Part part) {
                    assertThat(part.from()).isBetween(0, part.to() - 1);
                    assertThat(part.to()).isLessThanOrEqualTo(size);
                    assertThat(ByteRange.select("bytes=" + part.from() + "-" + (part.to() - 1), size))
                            .isEqualTo(part);
                }
            }
        }
    }

    public static final class OfValidators {
        public static void fuzzerTestOneInput(byte[] data) {
            String value = Fuzzing.headerValue(data);
            Fields response = new Fields().add(Header.ETAG, "\"v1\"");

            if (Validators.notModified(new Fields().add(Header.IF_NONE_MATCH, value), response)) {
                assertThat(value.equals("*") || value.contains("\"v1\"")).isTrue();
            }
            assertThat(Validators.rangeApplies(new Fields().add(Header.IF_RANGE, value), response))
                    .isEqualTo(value.equals("\"v1\""));
            assertThat(Validators.notModified(new Fields().add(Header.IF_MODIFIED_SINCE, value), response))
                    .isFalse();
            HttpDate.parse(value)
                    .ifPresent(millis ->
                            assertThat(HttpDate.parse(HttpDate.format(millis))).hasValue(millis));
        }
    }

    public static final class OfTargets {
        public static void fuzzerTestOneInput(byte[] data) {
            String target = "/" + Fuzzing.targetPart(data);
            String path = Targets.normalPath(target);

            assertThat(path).startsWith("/").doesNotContain("//", "/../", "/./", "?");
            // A lone percent sign is left as it is, and so may come to stand before two digits that were escaped.
            if (!target.matches("(?s).*%(?!\\p{XDigit}{2}).*")) {
                assertThat(Targets.normalPath(path)).isEqualTo(path);
            }
            assertThat(Targets.redact(target + "?&access_token=" + "hush".repeat(2)))
                    .doesNotEndWith("hushhush");
            Url resolved = Url.resolve("/a/b?c", Fuzzing.headerValue(data));
            assertThat(resolved == null ? "/" : resolved.target()).startsWith("/");
        }
    }

    public static final class OfUrls {
        public static void fuzzerTestOneInput(byte[] data) {
            Url url;
            try {
                url = Url.parse(new String(data, UTF_8));
            } catch (IllegalArgumentException refused) {
                assertThat(refused).hasMessageStartingWith("not a path");
                return;
            }
            assertThat(url.target()).matches("/[!-~&&[^#]]*");
            assertThat(Url.parse(url.target()).target()).isEqualTo(url.target());
        }
    }
}
