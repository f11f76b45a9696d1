package dev.herdless.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Request;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Format1Keys;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.Provenance;
import dev.herdless.policy.route.Route;
import dev.herdless.testing.Given;
import io.netty.handler.codec.http.HttpMethod;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Entries and pins in Redis are found and checked by these values. If one changes, an upgraded fleet starts cold and
 * loses its pins, so fix the code and leave the expected value alone.
 */
class StoredDigestsTest {
    private static final Request REQUEST =
            Request.of(HttpMethod.GET, "http://shop.test/a?b=1&a=2", Map.of("Accept-Language", "ko", "X-Region", "eu"));

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            # settings                                      | fingerprint      | key digest                       | in format 1
            beta: 1                                         | 4146c88ffe403577 | 9f2b15a88be8fcb0d06b7b9c3e83f596 | 2eeab0c5c58a68fd
            origin: 'https://other.test'                    | e39eec9251976e6c | ec891782c9979b28938aa5ff564b4ec0 | 6881698afc1f1da6
            credential_headers: [X-Who, X-Badge]            | bfd6b545891aeb96 | b565e89f1355452cf752ee8bbf22c172 | dd9c41f13c06331f
            key: {headers: [X-Region, User-Agent]}          | 8aa694d7b25aa4a6 | 833b939a3955d9f717e02367e99a42eb | 7f28e65c3d42e60c
            consistency: strict                             | 6a5535bcdd50032d | 90d8f700dc1f2c9d67dc542f53aac48b | 28e05edad25e3dcd
            cache_post: graphql                             | 5eeab8a4615e63ec | bddd2033da197c4354897aac899d68bb | 02e3de65d0cea592
            cache_post: body                                | 4146c88ffe403577 | 9f2b15a88be8fcb0d06b7b9c3e83f596 | 3d6fd3a1c194c48f
            compress: false                                 | f6057f01fa3a3c1b | e379942ddab0d04651af8641322beb7d | 2af37e4ed5a430d9
            ttl: 1m                                         | de458170d13ff1f3 | f9510f56f744209a2411e0482583a970 | 4ef8abbe29e5939f
            ttl: 0s                                         | de458170d13ff1f3 | f9510f56f744209a2411e0482583a970 | 4ef8abbe29e5939f
            ttl: 1m, ignore_origin_cache_control: true      | 080b66e1ac295dd6 | 2986cb829069251cae3128a0638867ce | 97daad72e11b3bde
            credentials: per_credential                     | 4146c88ffe403577 | 9f2b15a88be8fcb0d06b7b9c3e83f596 | 59668f999b89e799
            credentials: shared, drop_set_cookie: true      | 4146c88ffe403577 | 9f2b15a88be8fcb0d06b7b9c3e83f596 | 778047bd7ab76afb
            key: {ignore_query: [b], sort_query: true}      | 4146c88ffe403577 | 642daeb558fcee72a44a81f5e5bd07ff | 26569c755a4021d6
            ttl: 1s, compress: no, key: {headers: [A, A]}   | 361b1cd171131717 | 0a5da0e39887763bc274f781b67ae894 | c579e77f7ec65b42
            """)
    void fingerprintsAndKeyDigestsNeverChange(String settings, String fingerprint, String digest, String inFormat1) {
        Route route = Given.route(settings);
        Key key = keyOn(route);

        assertThat(hex(route.fingerprint())).isEqualTo(fingerprint);
        assertThat(key.digest()).hasToString(digest);
        assertThat(hex(Format1Keys.of(route, REQUEST, key).get(0).fingerprint()))
                .isEqualTo(inFormat1);
    }

    @Test
    void theOtherSettingsAreNotInTheFingerprint() {
        Route route = Given.route("""
                mode: shadow, beta: 2, stale_while_revalidate: 1s, stale_if_error: 1s, negative_ttl: 5s, max_wait: 1s,
                ignore_cookies: [a], honor_client_cache_control: true, max_body: 1MiB, key: {ignore_headers: [X-A]}""");

        assertThat(hex(route.fingerprint())).isEqualTo("4146c88ffe403577");
    }

    @Test
    void resourceDigestsAndProvenanceNeverChange() {
        Route shared = Given.route("credentials: shared, drop_set_cookie: true");
        Route ignoring = Given.route("key: {ignore_query: [b], sort_query: true}");

        assertThat(keyOn(shared).resourceDigest()).hasToString("28178dee42db89a46de030c118fae67a");
        assertThat(keyOn(ignoring).resourceDigest()).hasToString("d005e65bda20829c96a4985c3b1566b5");
        assertThat(Provenance.ofUnknownRequest(shared))
                .isEqualTo(new Provenance(
                        List.of(3101413043351144948L), List.of("credentials shared", "drop_set_cookie"), false));
        assertThat(Provenance.ofUnknownRequest(ignoring).relaxations()).containsExactly("ignore_query b", "sort_query");
    }

    private static Key keyOn(Route route) {
        return ((Admission.Cacheable) KeyPolicy.admit(route, REQUEST)).key();
    }

    private static String hex(long value) {
        return HexFormat.of().toHexDigits(value);
    }
}
