package dev.herdless.policy.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import dev.herdless.policy.route.SharingSettings;
import dev.herdless.testing.Fuzzing;
import dev.herdless.testing.Given;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** A target for {@code scripts/fuzz}: the two ways of reading cookies agree with a plain split, and no credential is missed. */
public final class CookiesFuzz {
    private static final SharingSettings SHARING = Given.route(
                    "ttl: 1m, ignore_cookies: [theme], key: {cookies: [lang]}")
            .sharing();

    private CookiesFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String header = Fuzzing.headerValue(data);
        List<String> cookies = split(header);

        assertThat(split(Cookies.only(header, name -> true))).isEqualTo(cookies);
        assertThat(Cookies.hasCredential(SHARING, header + ";sid=1")).isTrue();
        List<String> sent = split(Cookies.withoutIgnored(SHARING, new Fields().add(Header.COOKIE, header))
                .get(Header.COOKIE));
        assertThat(sent.stream().map(CookiesFuzz::nameOf)).doesNotContain("theme");
        assertThat(sent)
                .isEqualTo(cookies.stream()
                        .filter(cookie -> nameOf(cookie).equals("lang") || Cookies.hasCredential(SHARING, cookie))
                        .toList());
        assertThat(Cookies.hasCredential(SHARING, header))
                .isEqualTo(sent.stream().anyMatch(cookie -> !nameOf(cookie).equals("lang")));
    }

    private static List<String> split(String header) {
        return Stream.of(Objects.toString(header, "").split(";", -1))
                .map(String::trim)
                .filter(cookie -> !cookie.isEmpty())
                .toList();
    }

    private static String nameOf(String cookie) {
        return Syntax.before(cookie, '=').trim();
    }
}
