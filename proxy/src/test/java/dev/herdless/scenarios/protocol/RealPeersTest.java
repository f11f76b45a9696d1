package dev.herdless.scenarios.protocol;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.equalTo;
import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.getRequestedFor;
import static com.github.tomakehurst.wiremock.client.WireMock.noContent;
import static com.github.tomakehurst.wiremock.client.WireMock.put;
import static com.github.tomakehurst.wiremock.client.WireMock.urlEqualTo;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.tomakehurst.wiremock.WireMockServer;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Stage;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** Runs the proxy between independent implementations of HTTP: the JDK's client and a WireMock server. */
class RealPeersTest {
    private final WireMockServer origin = new WireMockServer(
            options().bindAddress("127.0.0.1").dynamicPort().gzipDisabled(true).http2PlainDisabled(true));
    private final HttpClient client = HttpClient.newHttpClient();

    @AfterEach
    void stop() {
        origin.stop();
    }

    @OnOneNode
    void aResourceIsFetchedOnceRevalidatedAndFetchedAgainAfterAWrite(Stage stage) {
        origin.start();
        origin.stubFor(get("/price")
                .willReturn(aResponse()
                        .withHeader("Cache-Control", "max-age=60")
                        .withHeader("ETag", "\"1\"")
                        .withBody("10")
                        .withFixedDelay(100)));
        origin.stubFor(get("/price")
                .withHeader("If-None-Match", equalTo("\"1\""))
                .willReturn(aResponse().withStatus(304)));
        origin.stubFor(put("/price").withRequestBody(equalTo("12")).willReturn(noContent()));
        stage.start("origin: http://127.0.0.1:" + origin.port());
        HttpRequest.Builder price = HttpRequest.newBuilder(URI.create(
                "http://127.0.0.1:" + stage.node(0).server().address().getPort() + "/price"));

        var herd = Stream.generate(() -> send(price)).limit(20).toList();
        assertThat(herd).extracting(response -> response.join().body()).containsOnly("10");
        origin.verify(1, getRequestedFor(urlEqualTo("/price")));

        stage.clock().advanceSeconds(61);
        assertThat(send(price).join().body()).isEqualTo("10");
        origin.verify(1, getRequestedFor(urlEqualTo("/price")).withHeader("If-None-Match", equalTo("\"1\"")));

        assertThat(send(price.copy()
                                .PUT(HttpRequest.BodyPublishers.ofString("12"))
                                .expectContinue(true))
                        .join()
                        .statusCode())
                .isEqualTo(204);
        origin.stubFor(get("/price").willReturn(aResponse().withBody("12")));
        assertThat(send(price).join().body()).isEqualTo("12");
    }

    private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
