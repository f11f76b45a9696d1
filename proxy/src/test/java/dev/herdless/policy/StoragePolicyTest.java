package dev.herdless.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import dev.herdless.testing.Given;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoragePolicyTest {
    private static final Arrival ARRIVAL =
            new Arrival(0, Instant.parse("2030-01-01T00:00:00Z").toEpochMilli(), 0);

    /** The outcome is the seconds of freshness and of each window, or the reason for not storing. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The origin's lifetime
            | 200 |                                                                              | no-lifetime
            | 200 | Cache-Control: max-age=60                                                    | 60 0 0
            | 200 | cache-control: MAX-AGE="60"                                                  | 60 0 0
            | 200 | Cache-Control: max-age=60, s-maxage=30                                       | 30 0 0
            | 200 | Cache-Control: max-age=60 & Cache-Control: max-age=30                        | 30 0 0
            | 200 | Cache-Control: max-age=60 & Expires: Tue, 01 Jan 2030 01:00:00 GMT           | 60 0 0
            | 200 | Cache-Control: max-age=99999999999999999999                                  | 2147483648 0 0
            | 200 | Cache-Control: max-age=-1                                                    | expired
            | 200 | Cache-Control: max-age=1.5                                                   | expired
            | 200 | Cache-Control: x="max-age=60"                                                | no-lifetime
            | 200 | Expires: Tue, 01 Jan 2030 00:02:00 GMT                                       | 120 0 0
            | 200 | Expires: Tue, 01 Jan 2030 00:02:00 GMT & Date: Tue, 01 Jan 2030 00:01:30 GMT | 30 0 0
            | 200 | Expires: 0                                                                   | expired
            | 200 | Expires: Tue, 01 Jan 2030 00:02:00 UTC                                       | expired
            | 200 | Cache-Control: max-age=60 & Age: 20                                          | 40 0 0
            | 200 | Cache-Control: max-age=60 & Age: 20, 0                                       | 40 0 0
            | 200 | Cache-Control: max-age=60 & Age: soon                                        | 60 0 0
            | 200 | Cache-Control: max-age=60 & Age: 99999999999999999999                        | expired
            | 302 | Cache-Control: max-age=60                                                    | 60 0 0
            | 206 | Cache-Control: max-age=60                                                    | status
            | 404 |                                                                              | status
            # CDN-Cache-Control
            | 200 | CDN-Cache-Control: max-age=60 & Cache-Control: no-store                      | 60 0 0
            | 200 | CDN-Cache-Control: private & Cache-Control: max-age=60                       | private
            | 200 | CDN-Cache-Control: foo & Expires: Tue, 01 Jan 2030 00:02:00 GMT              | no-lifetime
            | 200 | CDN-Cache-Control: max-age=60 & Cache-Control: stale-if-error=9              | 60 0 0
            | 200 | CDN-Cache-Control: max-age = 60 & Cache-Control: max-age=30                  | 30 0 0
            | 200 | CDN-Cache-Control: & Cache-Control: max-age=30                               | 30 0 0
            # ttl
            ttl: 30s | 200 |                                         | 30 30 600
            ttl: 5m  | 203 |                                         | 300 60 600
            ttl: 5m  | 204 |                                         | 300 60 600
            ttl: 5m  | 301 |                                         | 300 60 600
            ttl: 5m  | 308 |                                         | 300 60 600
            ttl: 5m  | 201 |                                         | status
            ttl: 5m  | 302 |                                         | status
            ttl: 5m  | 401 |                                         | status
            ttl: 5m  | 500 |                                         | status
            ttl: 5m  | 404 |                                         | 1 0 0
            ttl: 5m, negative_ttl: 9s | 410 |                        | 9 0 0
            ttl: 5m, negative_ttl: 0  | 404 |                        | expired
            ttl: 5m  | 200 | Cache-Control: max-age=60               | 60 0 0
            ttl: 30s | 200 | Cache-Control: max-age=60               | 30 30 600
            ttl: 30s | 200 | Cache-Control: max-age=60 & Age: 50     | 10 0 0
            ttl: 30s | 302 | Cache-Control: max-age=60               | 30 0 0
            ttl: 5m  | 200 | Expires: -1                             | expired
            # What forbids
            ttl: 5m | 200 | Cache-Control: no-store                               | no-store
            ttl: 5m | 200 | Cache-Control: private; max-age=60                    | private
            ttl: 5m | 200 | Cache-Control: private max-age=60                     | private
            ttl: 5m | 200 | Cache-Control: max-age=60, public No-Store            | no-store
            ttl: 5m | 200 | Cache-Control: no-cache must-revalidate               | no-cache
            ttl: 5m | 200 | Cache-Control: x="a private b"                        | 300 60 600
            ttl: 5m | 200 | Cache-Control: x="a, private                          | private
            ttl: 5m | 200 | Cache-Control: no-cache                               | no-cache
            ttl: 5m | 200 | Cache-Control: no-cache, stale-if-error=9 & ETag: "1" | 0 0 0
            ttl: 5m | 200 | Cache-Control: must-revalidate, stale-if-error=9      | 300 0 0
            ttl: 5m | 200 | Content-Type: Text/Event-Stream; charset=utf-8        | stream
            ttl: 5m | 200 | Content-Length: 16777217                              | too-large
            ttl: 5m, ignore_origin_cache_control: true | 200 | Cache-Control: no-store, private, must-revalidate & Expires: 0 & Pragma: no-cache | 300 60 600
            ttl: 5m, ignore_origin_cache_control: true | 200 | Set-Cookie: a=1    | set-cookie
            # Windows
                                                     | 200 | Cache-Control: max-age=60, stale-while-revalidate=9                   | 60 9 0
                                                     | 200 | Cache-Control: max-age=0, stale-if-error=9                            | 0 0 9
            ttl: 5m                                  | 200 | Cache-Control: stale-if-error=9                                       | 300 60 9
            ttl: 5m, stale_while_revalidate: 1h      | 200 |                                                                       | 300 3600 600
            ttl: 5m, stale_if_error: 0               | 200 | Cache-Control: stale-if-error=9                                       | 300 60 0
            stale_if_error: 20s                      | 200 | Cache-Control: max-age=60, stale-if-error=9                           | 60 0 20
            stale_if_error: 20s                      | 200 | Cache-Control: s-maxage=60                                            | 60 0 0
            stale_if_error: 20s                      | 200 | Cache-Control: s-maxage=60, stale-if-error=9                          | 60 0 9
            ttl: 30s                                 | 200 | Cache-Control: proxy-revalidate, stale-while-revalidate=9             | 30 9 0
            ttl: 30s, consistency: strict            | 200 | Cache-Control: stale-if-error=9, stale-while-revalidate=9             | 30 0 0
            """)
    void lifetimes(String settings, int status, String headers, String outcome) {
        Route route = Given.route(settings);
        Key key = new Key("/a", 1, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);

        Storability storability = StoragePolicy.decide(
                route,
                key,
                Request.of(HttpMethod.GET, "http://shop.test/a", Map.of()),
                new ResponseHead(status, Given.fields(headers)),
                ARRIVAL,
                false);

        assertThat(describe(storability)).isEqualTo(outcome);
    }

    private static String describe(Storability storability) {
        if (storability instanceof Storability.Storable storable) {
            Freshness times = storable.freshness();
            return times.freshUntilMillis() / 1000 + " " + times.staleWhileRevalidateMillis() / 1000 + " "
                    + times.staleIfErrorMillis() / 1000;
        }
        return ((Storability.Unstorable) storability).reason().token();
    }
}
