package dev.herdless.scenarios.protocol;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.config.Settings;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.ReceivedRequest;
import dev.herdless.testing.Response;
import dev.herdless.testing.ScriptedOrigin;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The headers that are forwarded, added or removed in each direction, and the errors that the proxy reports. */
@ExtendWith(StageExtension.class)
class ForwardingTest {
    private static final String[] FORWARDING_HEADERS = {
        "X-Forwarded-For: 192.0.2.1",
        "X-Forwarded-Host: www.test",
        "X-Forwarded-Proto: https",
        "Forwarded: for=192.0.2.1"
    };

    @ParameterizedTest
    @ValueSource(strings = {"mode: pass", "ttl: 1m"})
    void endToEndHeadersKeepTheirOrderAndSpellingAndHopByHopOnesAreRemoved(String route, Stage stage) {
        List<String> endToEnd =
                List.of("z-last: 1", "X-A: 1", "traceparent: 00-1-2-01", "x-a: caf\u00e9  \"2\"", "X-Empty: ");
        String[] sent = Stream.concat(
                        Stream.of(
                                "Connection: keep-alive, X-Hop",
                                "X-Hop: 1",
                                "Keep-Alive: timeout=5",
                                "TE: gzip",
                                "Proxy-Authorization: x",
                                "Proxy-Connection: keep-alive",
                                "Upgrade: h2c"),
                        endToEnd.stream())
                .toArray(String[]::new);
        stage.defaults(route).origin().on("/a", numbered(sent));

        Response response = stage.get("/a", sent);

        for (List<String> got : List.of(stage.origin().calls().get(0).headerLines(), response.headerLines())) {
            assertThat(got)
                    .containsSequence(endToEnd)
                    .noneMatch(line -> line.matches("(Connection|X-Hop|Keep-|TE|Proxy-|Upgrade).*"));
        }
    }

    @OnOneNode
    void anUntrustedClientsForwardingHeadersAreReplaced(Stage stage) {
        stage.get("/a", FORWARDING_HEADERS);
        stage.get("/b", "Via: 1.0 edge", "X_Forwarded_For: 192.0.2.1", "X-Forwarded-Prefix: /x");

        assertThat(stage.origin().calls())
                .allSatisfy(call -> assertThat(call.headerLines())
                        .filteredOn(line -> !line.startsWith("Via"))
                        .containsExactlyInAnyOrder(
                                "Host: shop.test",
                                "X-Forwarded-For: 127.0.0.1",
                                "X-Forwarded-Host: shop.test",
                                "X-Forwarded-Proto: http",
                                "Forwarded: for=127.0.0.1;host=\"shop.test\";proto=http"));
        assertThat(stage.origin().calls().get(1).header("Via")).matches("1\\.0 edge, 1\\.1 herdless-\\w+");
    }

    @OnOneNode
    void aTrustedProxysForwardingHeadersAreAppendedTo(Stage stage) {
        stage.start("trusted_proxies: [127.0.0.0/8]");

        stage.get("/a", FORWARDING_HEADERS);

        assertThat(stage.origin().calls().get(0).headerLines())
                .contains(
                        "X-Forwarded-For: 192.0.2.1, 127.0.0.1",
                        "X-Forwarded-Host: www.test",
                        "X-Forwarded-Proto: https",
                        "Forwarded: for=192.0.2.1, for=127.0.0.1;host=\"www.test\";proto=https");
    }

    @OnOneNode
    void anAbsoluteTargetNamesTheHostButNeverWhereToConnect(Stage stage) {
        var bystander = stage.own(new ScriptedOrigin());
        stage.start("""
                origin: kept
                origins:
                  kept: {servers: ['${ORIGIN}'], preserve_host: true}
                """);

        stage.get(bystander.url() + "/a?b");
        stage.get("/c");

        assertThat(stage.origin().calls())
                .extracting(call -> call.header("Host") + call.target())
                .containsExactly("127.0.0.1:" + bystander.port() + "/a?b", "shop.test/c");
        assertThat(bystander.connections()).isZero();
    }

    @OnOneNode
    void anyMethodAndStatusPassOnOneConnection(Stage stage) {
        stage.origin()
                .on(
                        "*",
                        call -> OriginResponse.status(Integer.parseInt(call.header("Want")))
                                .body(call.method()));
        Client client = stage.connect();

        for (String method :
                List.of("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "TRACE", "PROPFIND", "M-SEARCH")) {
            for (int status : List.of(200, 204, 205, 299, 304, 307, 418, 599, 999)) {
                Response response = client.exchange(ClientRequest.of(method, "/a", "Want: " + status));
                assertThat(response.status()).isEqualTo(status);
                assertThat(response.text())
                        .isEqualTo(method.equals("HEAD") || status == 204 || status == 304 ? "" : method);
            }
        }
        assertThat(client.exchange(ClientRequest.of("OPTIONS", "*", "Want: 200"))
                        .text())
                .isEqualTo("OPTIONS");
        assertThat(stage.origin().calls())
                .last()
                .extracting(ReceivedRequest::target)
                .isEqualTo("*");
    }

    @OnOneNode
    void maxForwardsIsDecrementedAndStopsAtZero(Stage stage) {
        stage.send(ClientRequest.of("OPTIONS", "/a", "Max-Forwards: 1"));

        assertThat(stage.send(ClientRequest.of("OPTIONS", "/a", "Max-Forwards: 0"))
                        .status())
                .isEqualTo(405);
        assertThat(stage.origin().calls())
                .extracting(call -> call.header("Max-Forwards"))
                .containsExactly("0");
    }

    @OnOneNode
    void aLoopBackToItselfIsDetected(Stage stage) {
        String self = "127.0.0.1:" + stage.node(0).server().address().getPort();
        stage.node(0).configure(Settings.parse(stage.complete("origin: http://" + self + "\ndefaults: {ttl: 1m}")));

        for (ClientRequest request :
                List.of(ClientRequest.get("/a", "Host: " + self), ClientRequest.post("/a", "{}"))) {
            assertThat(stage.send(request).header("Proxy-Status")).isEqualTo("herdless; error=proxy_loop_detected");
        }
    }

    @OnOneNode
    void aBrokenOriginIsA502AndALateOneA504(Stage stage) {
        var gate = stage.origin()
                .raw("/garbled", (call, socket) -> socket.write("hello\r\n\r\n"))
                .holding("/late", numbered());
        Client client = stage.connect();

        assertIsProblem(client.exchange(ClientRequest.get("/garbled")), 502, "http_protocol_error");
        client.send(ClientRequest.get("/late"));
        gate.awaitArrivals(1);
        stage.clock().advanceSeconds(60);
        assertIsProblem(client.read(), 504, "http_response_timeout");
        stage.origin().stop();
        assertThat(client.exchange(ClientRequest.of("HEAD", "/a")).status()).isEqualTo(502);
        assertIsProblem(client.exchange(ClientRequest.of("POST", "/a")), 502, "connection_refused");
    }

    private static void assertIsProblem(Response response, int status, String error) {
        assertThat(response.status()).isEqualTo(status);
        assertThat(response.headerLines())
                .contains("Content-Type: application/problem+json", "Proxy-Status: herdless; error=" + error);
        assertThat(response.text()).contains("\"status\":" + status).doesNotContain("127.0.0.1");
    }
}
