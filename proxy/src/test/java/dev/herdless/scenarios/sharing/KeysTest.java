package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.OriginHandlers.echoing;
import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Objects;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which parts of a request belong to the cache key. */
@ExtendWith(StageExtension.class)
class KeysTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route                               | response                                    | first request            | second request           | share
            ttl: 1m                               |                                             | Host: a.test             | Host: b.test             | false
            ttl: 1m                               |                                             | Host: a.test             | Host: a.test:81          | false
            ttl: 1m                               |                                             | Host: a.test             | Host: A.TEST             | true
            ttl: 1m                               |                                             | X-Api-Version: 1         | X-Api-Version: 2         | false
            ttl: 1m                               |                                             | X-Customer-Id: 1         |                          | false
            ttl: 1m                               |                                             | X-A: 1 & X-B: 2          | x-b: 2 & x-a: 1          | true
            ttl: 1m                               |                                             | X-A: 1 & X-A: 2          | X-A: 1 & X-A: 3          | false
            ttl: 1m                               |                                             | User-Agent: a & Referer: /x | User-Agent: b         | true
            ttl: 1m                               |                                             | traceparent: 1 & X-Request-Id: 1 & CF-Ray: 1 & X-Amzn-Trace-Id: 1 | X-B3-TraceId: 2 | true
            ttl: 1m, key: {ignore_headers: [X-App-*]} |                                         | X-App-Build: 1           | X-App-Build: 2           | true
            ttl: 1m, key: {headers: [User-Agent]} |                                             | User-Agent: a            | user-agent: b            | false
            ttl: 1m                               | Content-Language: en                        | Accept-Language: en      | Accept-Language: ko      | false
            ttl: 1m                               |                                             | Accept-Language: en      | Accept-Language: ko      | false
            ttl: 1m                               | Access-Control-Allow-Origin: https://a.test | Origin: https://a.test   | Origin: https://b.test   | false
            ttl: 1m                               | Access-Control-Allow-Origin: *              | Origin: https://a.test   | Origin: https://b.test   | true
            ttl: 1m                               |                                             |                          | Origin: https://b.test   | false
            ttl: 1m                               |                                             | Origin: https://a.test   | Origin: https://b.test   | false
            beta: 1                               | Cache-Control: max-age=9                    | X-Api-Version: 1         | X-Api-Version: 2         | true
            beta: 1                               | Cache-Control: max-age=9                    | X-Original-URL: /b       |                          | false
            beta: 1                               | Cache-Control: max-age=9                    | X-Forwarded-Host: a.test | X-Forwarded-Host: b.test | true
            ttl: 1m                               | Vary: Accept & vary: USER-AGENT             | User-Agent: a            | User-Agent: b            | false
            ttl: 1m                               | Vary: Accept                                | Accept:                  |                          | false
            ttl: 1m                               | Vary: Accept                                | Accept: a & Accept: b    | Accept: a, b             | true
            ttl: 1m                               | Vary: Accept-Language                       | Accept-Language: en, KO  | Accept-Language: en,ko   | true
            ttl: 1m                               | Vary: Accept-Language & Content-Language: en | Accept-Language: en, ko | Accept-Language: ko, en  | false
            """)
    void whichRequestHeadersSeparateEntries(
            String route, String responseHeaders, String first, String second, boolean share, Stage stage) {
        stage.defaults(route).origin().on("/a", numbered(lines(responseHeaders)));

        stage.fill("/a", lines(first));

        assertThat(stage.get("/a", lines(second)).text()).isEqualTo(share ? "v1" : "v2");
        assertThat(stage.get("/a", lines(first)).text()).isEqualTo("v1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            X-Forwarded-Host: a.test              | X-Forwarded-Host: b.test              | false
            X-Forwarded-Prefix: /a                | X-Forwarded-Prefix: /b                | false
            X-Forwarded-Proto: https              | X-Forwarded-Proto: http               | false
            Forwarded: for=192.0.2.1;host=a.test  | Forwarded: for=192.0.2.1;host=b.test  | false
            Forwarded: for=192.0.2.1;host=a.test  | Forwarded: for=192.0.2.2;host=a.test  | true
            X-Forwarded-For: 192.0.2.1            | X-Forwarded-For: 192.0.2.2            | true
            """)
    void whichHeadersFromATrustedProxySeparateEntries(String first, String second, boolean share, Stage stage) {
        stage.start("trusted_proxies: [127.0.0.1]").origin().on("/a", numbered("Cache-Control: max-age=9"));

        stage.fill("/a", first);

        assertThat(stage.get("/a", second).text()).isEqualTo(share ? "v1" : "v2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ignore_query: [utm_*] | ?a=1&utm_source=x | ?utm_medium=y&a=1 | true
            ignore_query: [utm_*] | ?utm_source=x     |                   | true
            ignore_query: [utm_*] | ?a=1&utm_source=x | ?a=2&utm_source=x | false
            ignore_query: [utm_*] | ?utm_source=x;a=2 |                   | false
            sort_query: true      | ?b=2&a=1          | ?a=1&b=2          | true
            sort_query: true      | ?a=1&a=2          | ?a=2&a=1          | false
            """)
    void whichQueriesSeparateEntries(String key, String first, String second, boolean share, Stage stage) {
        stage.defaults("ttl: 1m, key: {" + key + "}").origin().on("/a", numbered());

        stage.fill("/a" + first);

        assertThat(stage.get("/a" + Objects.toString(second, "")).text()).isEqualTo(share ? "v1" : "v2");
        assertThat(stage.origin().calls().get(0).target()).isEqualTo("/a" + first);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ttl: 1m                                    | Vary: X-Forwarded-For
            ttl: 1m                                    | Vary: Forwarded
            ttl: 1m, key: {headers: [X-Forwarded-For]} |
            ttl: 1m, key: {headers: [Forwarded]}       |
            """)
    void theClientsAddressSeparatesEntriesIfVaryOrTheRouteNamesIt(String route, String responseHeaders, Stage stage)
            throws IOException {
        stage.defaults(route).origin().on("/a", echoing("X-Forwarded-For", lines(responseHeaders)));
        InetSocketAddress node = stage.node(0).server().address();
        var other = stage.own(
                new Client(new Socket(node.getAddress(), node.getPort(), InetAddress.getByName("127.0.0.2"), 0)));

        stage.fill("/a");

        assertThat(other.exchange(ClientRequest.get("/a")).text()).isEqualTo("for 127.0.0.2");
        assertThat(stage.get("/a").text()).isEqualTo("for 127.0.0.1");
        assertThat(stage.origin().calls()).hasSize(2);
    }

    @OnOneNode
    void aHeaderListedInConnectionNeitherReachesTheOriginNorPoisonsTheEntry(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", echoing("X-Region", "Vary: X-Region"));

        assertThat(stage.fill("/a", "X-Region: eu", "Connection: X-Region")
                        .get(0)
                        .text())
                .isEqualTo("for null");
        assertThat(stage.get("/a", "X-Region: eu").text()).isEqualTo("for eu");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET     | X-HTTP-Method-Override: DELETE |      | method-override
            GET     | X-Method-Override: PUT         |      | method-override
            GET     | X_HTTP_METHOD: PUT             |      | method-override
            GET     |                                | {}   | request-body
            GET     | If-Match: "1"                  |      | precondition
            POST    |                                | {}   | method
            OPTIONS |                                |      | method
            get     |                                |      | method
            """)
    void someRequestsAlwaysBypassTheCache(String method, String header, String body, String reason, Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", numbered("Cache-Control: max-age=60"));
        ClientRequest request = ClientRequest.of(method, "/a", lines(header)).withBody(Objects.toString(body, ""));

        assertThat(stage.send(request).cacheStatus()).isEqualTo("herdless; fwd=bypass; detail=" + reason);
        assertThat(stage.get("/a").text()).isEqualTo("v2");
        assertThat(stage.send(request).text()).isEqualTo("v3");
    }
}
