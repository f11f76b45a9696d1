package dev.herdless.fleet.redis;

import static dev.herdless.fleet.redis.Node.FILL_MILLIS;
import static dev.herdless.fleet.redis.Node.lease;
import static dev.herdless.fleet.redis.Node.result;
import static dev.herdless.fleet.redis.Samples.KEY;
import static dev.herdless.fleet.redis.Samples.inRegion;
import static dev.herdless.fleet.redis.Samples.key;
import static dev.herdless.fleet.redis.Samples.url;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.fleet.Lease;
import dev.herdless.http.Body;
import dev.herdless.policy.key.Key;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import dev.herdless.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is stored in Redis, and for how long. */
class StorageTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final RedisServer redis = nodes.own(RedisServer.start("rdbcompression no"));
    private final Node a = nodes.join("a", redis.url());

    private long millisLeft(String pattern) {
        return Long.parseLong(redis.call("PTTL", redis.keys(pattern).get(0)));
    }

    private List<String> lastingKeys() {
        return redis.keys("*").stream()
                .filter(key ->
                        !key.contains("{fleet}") && redis.call("PTTL", key).equals("-1"))
                .toList();
    }

    @Test
    void anEnvelopeExpiresWithItsLastWindowAndItsRecordLater() {
        a.fill(inRegion(KEY, "eu"), Samples.randomBody(100_000), a.freshness());
        a.lease(key("/fetching"));
        result(a.fleet.currentNonce(key("/checked")));
        result(a.fleet.takeTurn("job", Duration.ofMinutes(1)));

        long recordMillis = millisLeft("*{" + KEY.resourceDigest() + "}");
        for (String kind : List.of("entry", "vary", "body")) {
            assertThat(millisLeft("*:" + kind + ":*"))
                    .isBetween(90_000L, 120_000L)
                    .isLessThan(recordMillis);
        }
        assertThat(lastingKeys()).isEmpty();
    }

    @Test
    void aPinnedEnvelopeLastsUntilItsUrlIsPurged() {
        Key key = inRegion(KEY, "eu");
        a.fill(key, Samples.randomBody(100_000), a.freshness().pinned());
        a.fill(inRegion(KEY, "us"));

        assertThat(lastingKeys()).hasSize(4);
        assertThat(nodes.join("late", redis.url()).find(key).freshness().isPinned())
                .isTrue();

        result(a.fleet.purge(url(KEY)));
        assertThat(lastingKeys()).isEmpty();
    }

    @Test
    void anOrdinaryEnvelopeEndsThePinThatItReplaces() {
        Key key = inRegion(KEY, "eu");
        Envelope pinned = a.fill(key, Samples.BODY, a.freshness().pinned());
        Lease lease = lease(result(a.fleet.acquire(key, pinned.id(), FILL_MILLIS)));

        result(lease.store(a.response(key, lease)));

        assertThat(lastingKeys()).isEmpty();
        assertThat(millisLeft("*}")).isGreaterThan(millisLeft("*:entry:*"));
    }

    @Test
    void nothingOfARequestReachesRedis() {
        Key key = inRegion(key("/secret-path?token=secret"), "secret-region");
        a.fill(key);
        result(a.fleet.takeTurn("http://shop.test/secret", Duration.ofMinutes(1)));
        Set<Purge.Prefix> prefixes = Set.of(Purge.Prefix.of("/secret"));
        result(a.fleet.purge(new Purge(url(key("/secret")).resources(), prefixes, Set.of(), false, false)));

        for (String name : redis.keys("*")) {
            assertThat(name + redis.call("DUMP", name)).doesNotContain("secret", "shop.test");
        }
    }

    @Test
    void theLargestBodyIsSharedWhole() {
        Body body = Samples.randomBody(16 * 1024 * 1024);

        a.fill(KEY, body, a.freshness());

        assertThat(nodes.join("b", redis.url()).find(KEY).body()).isEqualTo(body);
    }

    @Test
    void anEvictedSegmentIsAMiss() {
        a.fill(KEY, Samples.randomBody(600_000), a.freshness());

        redis.call("DEL", redis.keys("*:body:*:1").get(0));

        a.lease(KEY);
    }

    @Test
    void anUnreadableEnvelopeIsAMiss() {
        a.fill(KEY);

        redis.call("HSET", redis.keys("*:entry:*").get(0), "envelope", "\2from a later version");

        lease(result(a.fleet.acquire(KEY, 42, FILL_MILLIS)));
    }

    @Test
    void aKeyOfAnotherTypeCostsOnlyItsOwnResource() {
        a.fill(KEY);

        redis.call("SET", redis.keys("*:entry:*").get(0), "someone else's");

        assertThat(a.claim(KEY)).isEqualTo(Node.ALONE);
        a.lease(key("/other"));
    }
}
