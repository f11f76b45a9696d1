package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.admin.AdminStage.Reply;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AccessCheckTest {
    private static final List<String> OPEN = List.of("/healthz", "/readyz", "/metrics", "/", "/dashboard.js");
    private static final List<String> GETS = List.of("/stats", "/config");
    private static final List<String> POSTS = List.of("/purge", "/warm", "/override", "/explain", "/reload");

    @AutoClose
    final AdminStage stage = new AdminStage();

    @Test
    void withATokenSetOnlyOpenEndpointsWorkWithoutIt() {
        stage.start("admin: {listen: '127.0.0.1:0', token: sesame}");

        OPEN.forEach(path -> assertThat(stage.adminGet(path).status()).as(path).isEqualTo(200));
        assertRefused(401);
        for (String wrong : List.of("Bearer sesam", "Bearer sesame2", "Bearer", "Basic sesame", "sesame")) {
            assertRefused(401, "Authorization: " + wrong);
        }
        assertThat(stage.adminGet("/stats").header("WWW-Authenticate")).startsWith("Bearer");
        Reply config = stage.adminGet("/config", "Authorization: bearer sesame", "Host: admin.internal");
        assertThat(config.status()).isEqualTo(200);
        assertThat(config.body()).doesNotContain("sesame");
    }

    @Test
    void aReloadChangesTheToken() {
        stage.start("admin: {listen: '127.0.0.1:0', token: old}");

        stage.edit("admin: {listen: '127.0.0.1:0', token: new}");
        stage.adminPost("/reload", "", "Authorization: Bearer old");

        assertRefused(401, "Authorization: Bearer old");
        assertThat(stage.adminGet("/stats", "Authorization: Bearer new").status())
                .isEqualTo(200);
    }

    @Test
    void withNoTokenAPublicListenerRefusesEvenLocalRequests() {
        stage.start("admin: {listen: '0.0.0.0:0'}");

        OPEN.forEach(path -> assertThat(stage.adminGet(path).status()).as(path).isEqualTo(200));
        assertRefused(403);
        assertThat(stage.adminGet("/stats").text("/detail")).contains("HERDLESS_ADMIN_TOKEN");
    }

    @Test
    void withNoTokenAPageOfAnotherSiteIsRefused() {
        stage.start("");

        assertRefused(403, "Origin: https://other.example");
        assertRefused(403, "Origin: null");
        assertRefused(403, "Host: localhost:9180", "Origin: http://localhost:3000");
        assertRefused(403, "Sec-Fetch-Site: cross-site");
        assertRefused(403, "Sec-Fetch-Site: same-site");
    }

    @Test
    void withNoTokenAnotherHostNameForLoopbackIsRefused() {
        stage.start("");

        for (String name : List.of("other.example:9180", "127.0.0.1.other.example", "localhost.other.example")) {
            assertRefused(403, "Host: " + name, "Origin: http://" + name, "Sec-Fetch-Site: same-origin");
        }
        for (String name : List.of("localhost:9180", "127.0.0.1:9180", "[::1]:9180", "LOCALHOST")) {
            assertThat(stage.adminGet("/stats", "Host: " + name, "Origin: http://" + name)
                            .status())
                    .as(name)
                    .isEqualTo(200);
        }
    }

    @Test
    void withNoTokenARequestThroughAProxyIsRefused() {
        stage.start("");

        for (String header : List.of("Via: 1.1 a", "Forwarded: for=a", "X-Forwarded-For: a", "X-Real-IP: a")) {
            assertRefused(403, header);
        }
    }

    @Test
    void aBodyIsBufferedOnlyForAnAuthorizedRequest() {
        for (String token : List.of("sesame", "wrong")) {
            EmbeddedChannel channel = new EmbeddedChannel(
                    new HttpServerCodec(),
                    new UnauthorizedBodyFilter(() -> new AccessCheck("sesame", false)),
                    new HttpObjectAggregator(100));
            String request =
                    "POST /purge HTTP/1.1\r\nAuthorization: Bearer " + token + "\r\nContent-Length: 2\r\n\r\n{}";

            channel.writeInbound(Unpooled.copiedBuffer(request, US_ASCII));

            FullHttpRequest received = channel.readInbound();
            assertThat(received.content().toString(US_ASCII)).isEqualTo(token.equals("sesame") ? "{}" : "");
            received.release();
        }
    }

    private void assertRefused(int status, String... headers) {
        GETS.forEach(path ->
                assertThat(stage.adminGet(path, headers).status()).as(path).isEqualTo(status));
        POSTS.forEach(path -> assertThat(stage.adminPost(path, "{}", headers).status())
                .as(path)
                .isEqualTo(status));
    }
}
