package dev.herdless.fleet.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;

/** A target for {@code scripts/fuzz}: a Redis URL is read or refused with a reason, and its password is never shown. */
public final class RedisUrlFuzz {
    private static final String PASSWORD = "hushhush";

    private RedisUrlFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String text = new String(data, UTF_8);
        try {
            assertThat(RedisUrl.parse(text).seeds())
                    .isNotEmpty()
                    .allMatch(seed -> seed.port() > 0 && seed.port() <= 65_535);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
        }
        if (!text.contains("hush")) {
            assertThat(shown("redis-sentinel://user:" + text + PASSWORD + "@a/master"))
                    .doesNotContain(PASSWORD);
            assertThat(shown("redis://:" + PASSWORD + "@" + text)).doesNotContain(PASSWORD);
        }
        String escaped = URLEncoder.encode(text, UTF_8).replace("+", "%20");
        assertThat(RedisUrl.parse("redis://user:" + escaped + "@a").login())
                .isEqualTo(new RedisUrl.Login("user", text));
    }

    private static String shown(String url) {
        try {
            return RedisUrl.parse(url).toString();
        } catch (IllegalArgumentException refused) {
            return refused.getMessage();
        }
    }
}
