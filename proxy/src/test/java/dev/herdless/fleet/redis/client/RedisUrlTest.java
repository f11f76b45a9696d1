package dev.herdless.fleet.redis.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.herdless.fleet.redis.RedisSettings;
import dev.herdless.fleet.redis.client.RedisUrl.Address;
import dev.herdless.fleet.redis.client.RedisUrl.Login;
import dev.herdless.fleet.redis.client.RedisUrl.Topology;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisUrlTest {
    @Test
    void oneServer() {
        RedisUrl url = RedisUrl.parse(" rediss://app:p%40ss+50%@redis_main/2\n");

        assertThat(url.topology()).isEqualTo(Topology.STANDALONE);
        assertThat(url.tls()).isTrue();
        assertThat(url.seeds()).containsExactly(new Address("redis_main", 6379));
        assertThat(url.login()).isEqualTo(new Login("app", "p@ss+50%"));
        assertThat(url.database()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/cache/1?sentinel_password=x", "/1?sentinel_password=x#cache"})
    void sentinels(String rest) {
        RedisUrl url = RedisUrl.parse("redis-sentinel://a, [::1]:5000" + rest);

        assertThat(url.seeds()).containsExactly(new Address("a", 26379), new Address("::1", 5000));
        assertThat(url.masterName()).isEqualTo("cache");
        assertThat(url.database()).isEqualTo(1);
        assertThat(url.sentinelLogin()).isEqualTo(new Login("", "x"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {
                "redis://host:6379 redis://host:6379",
                "redis://secret@host redis://***@host",
                "redis://:se/c?r#e@t@host/1 redis://:***@host/1",
                "rediss-cluster://app:secret@a,b rediss-cluster://app:***@a,b",
                "redis-sentinel://a/m?sentinel_password=secret redis-sentinel://a/m?sentinel_password=***"
            })
    void passwordsAreHidden(String url, String shown) {
        RedisSettings settings = new RedisSettings(url, "herdless", Duration.ZERO, Duration.ZERO);

        assertThat(settings.displayUrl()).isEqualTo(shown).isEqualTo(settings.toString());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "localhost:6379 | starts with redis://",
                "redis://:secret@ | names no host",
                "redis://app:secret | host:port",
                "redis://:secret@host:99999 | between 1 and 65535",
                "redis://:secret@a,b | redis-sentinel:// or redis-cluster://",
                "redis://host/secret | database number",
                "redis-cluster://host/1 | only database 0",
                "redis-sentinel://:secret@a,b | name the sentinels' master",
                "redis-sentinel://a/m?sentinel_password=secret@secret | as %40",
                "redis://host?password=secret | ca, cert, key",
                "redis://host?ca=ca.pem | needs TLS",
                "rediss://host?cert=cert.pem | together",
                "rediss://host?ca=/no/such.pem | cannot read the Redis URL's ca file /no/such.pem"
            })
    void aMistakeIsNamedWithoutThePassword(String url, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisSettings.check(url))
                .withMessageContaining(advice)
                .withMessageNotContaining("secret");
    }

    @Test
    void aPasswordWithALineBreakIsHiddenWhole() {
        assertThat(RedisUrl.parse("redis-sentinel://user:a@b/\r#secret@host/master"))
                .hasToString("redis-sentinel://user:***@host/master");
    }
}
