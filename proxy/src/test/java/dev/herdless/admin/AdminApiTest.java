package dev.herdless.admin;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.herdless.admin.AdminStage.Reply;
import dev.herdless.runtime.Transport;
import dev.herdless.testing.Client;
import dev.herdless.testing.Gate;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.RedisServer;
import io.netty.channel.EventLoopGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AdminApiTest {
    private static final String ROUTES = """
            routes:
              - {path: /products/**, name: products, ttl: 1m}
              - {path: /stock/**, name: stock, ttl: 1m, consistency: strict}
            """;

    @AutoClose
    final AdminStage stage = new AdminStage();

    @BeforeEach
    void script() {
        stage.origin()
                .on("/products/*", call -> ok().header("Cache-Tag", "shop").body("v" + call.number()));
    }

    @Test
    void aDrainingNodeIsHealthyButNotReady() {
        stage.start(ROUTES);
        assertThat(stage.adminGet("/readyz").status()).isEqualTo(200);

        stage.setReady(false);

        assertThat(stage.adminGet("/readyz").status()).isEqualTo(503);
        assertThat(stage.adminGet("/healthz").status()).isEqualTo(200);
    }

    @Test
    void aProbeGetsThroughWhenIdleConnectionsHaveReachedTheLimit() {
        var address = new InetSocketAddress(
                InetAddress.getLoopbackAddress(), stage.start(ROUTES).adminPort());
        List<Client> idle = Stream.generate(() -> new Client(address))
                .limit(AdminServer.MAX_CONNECTIONS)
                .toList();

        assertThat(stage.adminGet("/healthz").status()).isEqualTo(200);

        assertThat(idle.get(0).readToEnd()).isEmpty();
        idle.forEach(Client::close);
    }

    @Test
    void aDeadLoopFailsBothProbes() {
        LogWatcher.expectError("The test's loop has died");
        CompletableFuture<Void> failed = new CompletableFuture<>();
        stage.start(ROUTES).watchdog().whenFailed(() -> failed.complete(null));
        EventLoopGroup dead = Transport.nio().newLoops("dead", 1);
        Transport.stop(dead);

        stage.watchdog().watch("The test's loop", dead.next());
        failed.join();

        assertThat(stage.adminGet("/healthz").status()).isEqualTo(503);
        assertThat(stage.adminGet("/healthz").body()).isEqualTo("The test's loop has died.\n");
        assertThat(stage.adminGet("/readyz").status()).isEqualTo(503);
    }

    @Test
    void eachKindOfPurgeRemovesTheEntryAndGivesAReceipt() {
        stage.start(ROUTES);
        int version = 1;
        stage.get("/products/7");

        for (String body : new String[] {
            "{'urls':['http://any.example/products/7']}",
            "{'prefixes':['/products/']}",
            "{'tags':['shop']}",
            "{'all':true}"
        }) {
            Reply receipt = stage.adminPost("/purge", body);

            assertThat(receipt.status()).isEqualTo(200);
            assertThat(receipt.body()).startsWith("{\"nodes\":1,\"applied\":1,\"missing\":[],\"lost\":[],\"purged\":{");
            assertThat(stage.get("/products/7").body()).isEqualTo("v" + ++version);
        }
    }

    @Test
    void aPurgeThatDoesNotReachRedisGetsA503NamingRedis() {
        try (RedisServer redis = RedisServer.stopped()) {
            stage.start(ROUTES + "redis: {url: '" + redis.url() + "'}");

            Reply receipt = stage.adminPost("/purge", "{'all':true}");

            assertThat(receipt.status()).isEqualTo(503);
            assertThat(receipt.text("/missing/0")).isEqualTo("redis");
            assertThat(stage.adminGet("/readyz").status()).isEqualTo(200);
            assertThat(stage.adminGet("/metrics").body())
                    .contains("herdless_redis_up 0.0", "herdless_purge_receipts_total{result=\"incomplete\"} 1.0");
        }
    }

    @Test
    void aPurgeAcceptsATrailingStarAndCommaSeparatedTags() {
        stage.origin().on("/products/*", call -> ok().header("Cache-Tag", "b").body("v" + call.number()));
        stage.start(ROUTES).get("/products/8");

        stage.adminPost("/purge", "{'urls':['/products/*']}");
        assertThat(stage.get("/products/8").body()).isEqualTo("v2");
        stage.adminPost("/purge", "{'tags':['" + "a, ".repeat(400) + "b']}");
        assertThat(stage.get("/products/8").body()).isEqualTo("v3");
    }

    @Test
    void aPathAloneIsExplainedOnTheHostThatClientsUse() {
        stage.start(ROUTES).get("/products/7", "Host: shop.test:8080");

        await().untilAsserted(() -> assertThat(
                        stage.adminPost("/explain", "{'url':'/products/7'}").body())
                .contains("http://shop.test:8080/products/7", "\"fresh\""));
    }

    @Test
    void warmingGivesEachUrlsOutcome() {
        stage.origin().on("/products/login", ok().header("Set-Cookie", "a=b")).on("/products/broken", status(502));
        stage.start(ROUTES);

        Reply warmed = stage.adminPost(
                "/warm",
                "{'urls':['/products/7','/products/login','/products/broken'],'pin':true,'headers':{'Host':'localhost'}}");

        assertThat(warmed.json().findValuesAsText("stored")).containsExactly("true", "false", "false");
        assertThat(warmed.json().findValuesAsText("reason")).containsExactly("set-cookie", "origin-error");
        stage.advance(Duration.ofDays(1));
        assertThat(stage.get("/products/7").body()).isEqualTo("v1");
    }

    @Test
    void manyUrlsAreWarmedAFewAtATimeWithoutBlockingOtherRequests() {
        Gate gate = stage.origin().holding("/products/*", call -> ok());
        stage.start(ROUTES);
        String urls = IntStream.range(0, 30)
                .mapToObj(i -> "'http://shop.test/products/" + i + "'")
                .collect(Collectors.joining(","));

        var warmed = CompletableFuture.supplyAsync(() -> stage.adminPost("/warm", "{'urls':[" + urls + "]}"));
        gate.awaitArrivals(8);
        assertThat(stage.stats().at("/cache/flights").asInt()).isEqualTo(8);
        gate.open();

        assertThat(warmed.join().json().findValuesAsText("stored")).hasSize(30).containsOnly("true");
        assertThat(stage.origin().mostAtOnce()).isEqualTo(8);
    }

    @Test
    void aFreezeServesTheOldEntryUntilItIsTurnedOff() {
        stage.start(ROUTES).get("/products/7");

        stage.adminPost("/override", "{'route':'products','mode':'freeze','for':'2h'}");
        stage.advance(Duration.ofHours(1));

        assertThat(stage.get("/products/7").body()).isEqualTo("v1");
        assertThat(stage.stats().at("/overrides/0/seconds_left").asInt()).isEqualTo(3600);
        stage.adminPost("/override", "{'route':'products','mode':'off'}");
        assertThat(stage.get("/products/7").body()).isEqualTo("v2");
    }

    @Test
    void aReloadIsAppliedOrRejectedWithTheError() {
        stage.start(ROUTES);

        stage.edit("defaults: {tll: 5s}");
        Reply refused = stage.adminPost("/reload", "");
        assertThat(refused.status()).isEqualTo(422);
        assertThat(refused.text("/detail")).contains("tll", "ttl");
        assertThat(stage.adminGet("/config").text("/routes/0/name")).isEqualTo("products");

        stage.edit("defaults: {ttl: 5s}");
        assertThat(stage.adminPost("/reload", "").status()).isEqualTo(200);
        assertThat(stage.adminGet("/config").text("/defaults/ttl")).isEqualTo("5s");
    }

    @Test
    void anInvalidRequestIsExplainedAndHasNoEffect() {
        stage.start(ROUTES).get("/products/7");
        String[][] mistakes = {
            {"/purge", "", "must be a JSON object"},
            {"/purge", "{}", "nothing to purge"},
            {"/purge", "{'all':true", "not valid JSON at line 1"},
            {"/purge", "{'all':true} {}", "not valid JSON"},
            {"/purge", "{'all':false,'all':true}", "Duplicate field"},
            {"/purge", "{'all':true,'sotf':true}", "Unknown field \"sotf\""},
            {"/purge", "{'all':'false'}", "\"all\" must be true or false"},
            {"/purge", "{'urls':'/products/7'}", "\"urls\" must be a list of strings"},
            {"/purge", "{'urls':['/products/7',null]}", "\"urls\" must be a list of strings"},
            {"/purge", "{'urls':['/products/7','products/8']}", "\"products/8\" is not a path"},
            {"/purge", "[".repeat(5000), "not valid JSON"},
            {"/warm", "{'urls':[]}", "1 to 1000"},
            {"/warm", "{'urls':['/products/7']}", "has no host"},
            {"/purge", "{'prefixes':['/products/*/stock']}", "works only at the end"},
            {"/purge", "{'urls':['/img/*.png']}", "works only at the end"},
            {"/warm", "{'urls':['http://a/products/7','ftp://x?token=s3cret']}", "ftp://x?token=REDACTED"},
            {"/override", "{'route':'nope','mode':'pass'}", "no route is named \"nope\""},
            {"/override", "{'route':'stock','mode':'freeze'}", "strict"},
            {"/override", "{'route':'products','mode':'stop'}", "freeze, pass or off"},
            {"/override", "{'route':'products','mode':'pass','for':'10'}", "needs a unit"},
            {"/explain", "{}", "\"url\" is missing"},
            {"/explain", "{'url':'/','method':'G T'}", "method"},
            {"/explain", "{'url':'/','headers':{'a b':'c'}}", "header's name"},
        };

        for (String[] mistake : mistakes) {
            Reply reply = stage.adminPost(mistake[0], mistake[1]);

            assertThat(reply.status()).as(mistake[2]).isEqualTo(400);
            assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
            assertThat(reply.text("/detail")).contains(mistake[2]);
        }
        assertThat(stage.get("/products/7").body()).isEqualTo("v1");
    }

    @Test
    void aBodyWithAByteOrderMarkIsAccepted() {
        assertThat(stage.start(ROUTES)
                        .adminPost("/purge", "\357\273\277{'all':true}\r\n")
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aWrongPathOrMethodIsRejected() {
        stage.start(ROUTES);

        assertThat(stage.adminGet("/products/7").status()).isEqualTo(404);
        assertThat(stage.adminGet("/purge").status()).isEqualTo(405);
        assertThat(stage.adminGet("/purge").header("Allow")).isEqualTo("POST");
        assertThat(stage.adminRaw("nonsense\r\n\r\n")).startsWith("HTTP/1.1 400");
    }

    @Test
    void anOversizedBodyIsRejectedAndTheConnectionStaysOpen() {
        int size = AdminConnection.MAX_BODY_BYTES + 1;

        String responses = stage.start(ROUTES)
                .adminRaw("POST /purge HTTP/1.1\r\nContent-Length: " + size + "\r\n\r\n" + " ".repeat(size)
                        + "GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n");

        assertThat(responses)
                .startsWith("HTTP/1.1 413")
                .contains("larger than 1 MiB")
                .endsWith("ok\n");
    }

    @Test
    void pipelinedRequestsGetResponsesInOrderAndHeadGetsNoBody() {
        String responses = stage.start(ROUTES).adminRaw("""
                        GET /stats HTTP/1.1

                        HEAD /readyz HTTP/1.1

                        GET /healthz HTTP/1.1
                        Connection: close

                        """.replace("\n", "\r\n"));

        assertThat(responses)
                .containsSubsequence("uptime_seconds", "200 OK", "200 OK", "ok\n")
                .doesNotContain("ready\n");
    }

    @Test
    void aLargeResponseIsCompressedOnlyForAClientThatAcceptsGzip() throws IOException {
        stage.start(IntStream.range(0, 50)
                .mapToObj(i -> "{path: /r" + i + "}")
                .collect(Collectors.joining(",", "routes: [", "]")));

        Reply plain = stage.adminGet("/config", "Accept-Encoding: br, gzip;q=0");
        Reply compressed = stage.adminGet("/config", "Accept-Encoding: br, gzip");

        assertThat(plain.body()).startsWith("{").endsWith("}\n");
        assertThat(compressed.header("Content-Encoding")).isEqualTo("gzip");
        assertThat(new GZIPInputStream(
                        new ByteArrayInputStream(compressed.response().body())))
                .hasBinaryContent(plain.response().body());
    }
}
