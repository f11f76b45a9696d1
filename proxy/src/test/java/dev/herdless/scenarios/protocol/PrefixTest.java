package dev.herdless.scenarios.protocol;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Request;
import dev.herdless.scenarios.Operator;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code strip_prefix} and an origin's base path. */
@ExtendWith(StageExtension.class)
class PrefixTest {
    @ParameterizedTest
    @CsvSource({
        "/v2, /weather/a%2Fb//c?q=../x, /v2/a%2Fb//c?q=../x",
        "/v2, /weather,                 /v2",
        "/v2, /weather/?q,              /v2/?q",
        "'',  /weather?q,               /?q",
        "/v2, //weather/a,              /v2/a",
        "/v2, /%77eather/a,             /v2/a",
        "/v2, /x/../weather/a,          /v2/a",
        "/v2, /weather/../weather/a,    /v2/a",
        "/v2, /weather/a/%2e%2e/b,      /v2/b",
        "/v2, /weather/a..b/.c,         /v2/a..b/.c",
        "/v2, /weather/../admin,        /v2/admin",
        "/v2, /../../admin,             /v2/admin"
    })
    void theOriginGetsThePathWithinItsBase(String base, String target, String atOrigin, Stage stage) {
        start(stage, base).origin().on("*", ok());

        stage.get(target);
        stage.send(ClientRequest.post(target, "1"));

        assertThat(stage.origin().calls()).extracting(ReceivedRequest::target).containsExactly(atOrigin, atOrigin);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "..%2fadmin",
                "%2e%2e%2Fadmin",
                "..;/admin",
                "..\\admin",
                "..%5cadmin",
                "%252e%252e/admin",
                ".%09./admin",
                "..%20/admin",
                "..%00",
                "%u002e%u002e/admin",
                "%c0%ae%C0%AE/admin",
                "a/..%2f..",
                "%25252525252e"
            })
    void aPathThatAnOriginCouldTakeOutsideIsRefused(String rest, Stage stage) {
        start(stage, "/v2");

        assertThat(stage.get("/weather/" + rest).status()).isEqualTo(400);
        assertThat(stage.send(ClientRequest.post("/" + rest, "1")).status()).isEqualTo(400);
        assertThat(stage.origin().calls()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Location         | /v2/a?b#c                              | /weather/a?b#c
            Location         | /v2                                    | /weather
            Location         | /v22/a                                 | /v22/a
            Location         | next                                   | next
            Location         | http://shop.test/v2/a                  | http://shop.test/weather/a
            Location         | https://other.test/v2/a                | https://other.test/v2/a
            Content-Location | /v2/a                                  | /weather/a
            Refresh          | 0; url=/v2/a?b                         | 0; url=/weather/a?b
            Refresh          | 1.5,URL = "http://shop.test/v2"        | 1.5,URL = "http://shop.test/weather"
            Refresh          | 5; /v2/a                               | 5; /weather/a
            Refresh          | 5; url=/login                          | 5; url=/login
            Refresh          | 5                                      | 5
            Link             | </v2/a?p=2>; title="</v2/x>", </v2/$1> | </weather/a?p=2>; title="</v2/x>", </weather/$1>
            """)
    void theOriginsUrlsAreMappedBack(String header, String sent, String received, Stage stage) {
        start(stage, "/v2").origin().on("/v2/a", ok().header(header, sent));

        assertThat(List.of(
                        stage.get("/weather/a"),
                        stage.get("/weather/a"),
                        stage.send(ClientRequest.post("/weather/a", "1"))))
                .extracting(response -> response.header(header))
                .containsOnly(received);
    }

    @OnEveryFleet
    void purgesWarmingAndInvalidationUseTheClientsUrls(Stage stage) {
        start(stage, "/v2")
                .origin()
                .on("/v2/a", numbered())
                .on("/v2/new", status(201).header("Location", "/v2/a"));
        stage.node(0)
                .cache()
                .warm(Request.of(HttpMethod.GET, "http://shop.test/weather/a", Map.of()), false)
                .toCompletableFuture()
                .join();
        assertThat(stage.get("/weather/a").text()).isEqualTo("v1");

        Operator.purge(stage.node(0), List.of("/weather/a"), List.of(), List.of(), false);
        assertThat(stage.get("/weather/a").text()).isEqualTo("v2");

        stage.send(stage.node(0), ClientRequest.post("/weather/new", "1"));
        assertThat(stage.get(stage.node(0), "/weather/a").text()).isEqualTo("v3");
    }

    @OnOneNode
    void anotherBasePathStartsCold(Stage stage) {
        start(stage, "/v2").origin().on("*", request -> ok().body(request.target()));
        stage.get("/weather/a");

        stage.reload(settings(stage, "/v3"));

        assertThat(stage.get("/weather/a").text()).isEqualTo("/v3/a");
    }

    private static Stage start(Stage stage, String base) {
        return stage.start(settings(stage, base));
    }

    private static String settings(Stage stage, String base) {
        return """
                origins: {api: {servers: ['%s%s']}}
                routes:
                  - {path: /weather/**, origin: api, ttl: 1m, strip_prefix: /weather}
                  - {path: /**, origin: api, ttl: 1m}
                """.formatted(stage.origin().url(), base);
    }
}
