package dev.herdless.scenarios.protocol;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Given.lines;
import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.aayushatharva.brotli4j.decoder.BrotliInputStream;
import com.github.luben.zstd.ZstdInputStream;
import dev.herdless.store.MemoryStore;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.OriginResponse;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import dev.herdless.testing.StageExtension;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(StageExtension.class)
class CompressionTest {
    private static final String JSON = IntStream.range(0, 2_000)
            .mapToObj(i -> "{\"id\":" + i + "}")
            .toList()
            .toString();

    @OnEveryFleet
    void oneFetchServesEveryCoding(Stage stage) {
        stage.defaults("ttl: 1m");
        var gate = stage.origin().holding("/a", call -> json());
        List<String> codings = List.of("gzip", "br", "zstd", "identity");
        var clients = stage.sendAtOnce(12, i -> ClientRequest.get("/a", "Accept-Encoding: " + codings.get(i % 4)));

        stage.openOnceWaiting(gate, 11);

        for (int i = 0; i < 12; i++) {
            Response response = clients.responses().get(i);
            assertThat(codingOf(response)).isEqualTo(codings.get(i % 4));
            assertThat(decode(response)).isEqualTo(JSON);
            assertThat(response.header("Vary")).isEqualTo("Accept-Encoding");
            assertThat(response.header("ETag")).isEqualTo(i % 4 == 3 ? "\"1\"" : "W/\"1~herdless\"");
        }
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @OnEveryFleet
    void aGzipClientFillsTheCacheAndTheNextCannotReadGzip(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", gzipped(JSON).header("Vary", "Accept-Encoding"));

        assertThat(stage.fill("/a", "Accept-Encoding: gzip, br"))
                .extracting(CompressionTest::codingOf)
                .containsOnly("gzip");

        assertThat(stage.fill("/a")).extracting(Response::text).containsOnly(JSON);
        assertThat(stage.fill("/a", "Accept-Encoding: br"))
                .extracting(CompressionTest::decode)
                .containsOnly(JSON);
        assertThat(stage.get("/a", "Range: bytes=0-4").text()).isEqualTo(JSON.substring(0, 5));
        assertThat(stage.origin().calls()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            compress: false | gzip    |
            compress: true  | gzip    | Cache-Control: no-transform
            compress: true  | gzip    | Content-Digest: sha-256=:AA==:
            compress: true  | deflate |
            """)
    void aBodyThatMayNotBeRecodedServesOnlyTheSameAcceptEncoding(
            String route, String coding, String header, Stage stage) {
        stage.defaults("ttl: 1m, " + route).origin().on("/a", call -> {
            OriginResponse response = numbered(lines(header)).apply(call);
            return call.header("Accept-Encoding") == null ? response : response.header("Content-Encoding", coding);
        });

        stage.fill("/a", "Accept-Encoding: " + coding);

        assertThat(stage.get("/a", "Accept-Encoding: " + coding).text()).isEqualTo("v1");
        assertThat(codingOf(stage.get("/a"))).isEqualTo("identity");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # route         | response                    | request                                             | coding
            compress: true  |                             | Accept-Encoding: gzip, deflate, br, zstd            | br
            compress: true  |                             | Accept-Encoding: br;q=0.5 & Accept-Encoding: GZIP   | gzip
            compress: true  |                             | Accept-Encoding: gzip;q=0                           | identity
            compress: true  |                             | Accept-Encoding: gzip & Range: bytes=0-             | identity
            compress: true  |                             | Accept-Encoding: gzip & Cache-Control: no-transform | identity
            compress: true  | Cache-Control: no-transform | Accept-Encoding: gzip                               | identity
            compress: false |                             | Accept-Encoding: gzip                               | identity
            """)
    void whichCodingAClientGets(String route, String responseHeaders, String request, String coding, Stage stage) {
        stage.defaults("ttl: 1m, " + route)
                .origin()
                .on(
                        "/a",
                        call -> numbered(lines(responseHeaders))
                                .apply(call)
                                .header("Content-Type", "text/html")
                                .body(JSON));

        Response response = stage.get("/a", lines(request));

        assertThat(codingOf(response)).isEqualTo(coding);
        assertThat(decode(response)).isEqualTo(JSON);
    }

    @OnOneNode
    void smallBodiesAndImagesAreNotCompressed(Stage stage) {
        stage.defaults("ttl: 1m")
                .origin()
                .on("/small", json().body("[]"))
                .on("/image", ok().header("Content-Type", "image/png").body(JSON));

        for (String path : List.of("/small", "/image")) {
            assertThat(stage.get(path, "Accept-Encoding: gzip").headerLines())
                    .noneMatch(line -> line.matches("(Vary|Content-Encoding).*"));
        }
    }

    @OnOneNode
    void validatorsHeadAndRangesStayCorrectWhenTheProxyCompresses(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", json().header("Accept-Ranges", "bytes"));
        Response whole = stage.get("/a", "Accept-Encoding: gzip");

        Response notModified = stage.get("/a", "Accept-Encoding: gzip", "If-None-Match: " + whole.header("ETag"));
        Response resumed =
                stage.get("/a", "Accept-Encoding: gzip", "Range: bytes=9-", "If-Range: " + whole.header("ETag"));
        Response head = stage.send(ClientRequest.of("HEAD", "/a", "Accept-Encoding: gzip"));

        assertThat(whole.header("Accept-Ranges")).isNull();
        assertThat(notModified.status()).isEqualTo(304);
        assertThat(notModified.headerLines()).contains("ETag: W/\"1~herdless\"", "Vary: Accept-Encoding");
        assertThat(resumed.status()).isEqualTo(200);
        assertThat(head.header("Content-Length")).isEqualTo("" + whole.body().length);
    }

    @OnOneNode
    void eachCodingIsCountedOnceAndOutlivesARevalidation(Stage stage) {
        stage.defaults("ttl: 1m").origin().on("/a", json());
        stage.fill("/a");
        long plain = stage.stored(MemoryStore.Usage::bytes);

        int gzipBytes = stage.sendAtOnce(8, ClientRequest.get("/a", "Accept-Encoding: gzip"))
                .responses()
                .get(0)
                .body()
                .length;
        Stage.until("it is counted", () -> stage.stored(MemoryStore.Usage::bytes) > plain);
        stage.origin().on("/a", OriginResponse.status(304).header("X-New", 1));
        stage.clock().advanceSeconds(61);
        stage.fill("/a");

        assertThat(stage.stored(MemoryStore.Usage::bytes) - plain).isBetween((long) gzipBytes, gzipBytes + 1_500L);
        assertThat(stage.get("/a", "Accept-Encoding: gzip").headerLines())
                .contains("X-New: 1", "Vary: Accept-Encoding");
    }

    @OnOneNode
    void aBodyThatExpandsBeyondMaxBodyIsNeverDecompressed(Stage stage) {
        OriginResponse bomb = gzipped("0".repeat(5_000_000));
        stage.defaults("ttl: 1m, max_body: 100KiB")
                .origin()
                .on("/a", call -> call.header("Accept-Encoding") == null ? ok().body("plain") : bomb);
        stage.fill("/a", "Accept-Encoding: gzip");

        Response response = stage.get("/a");

        assertThat(response.text()).isEqualTo("plain");
        assertThat(response.cacheStatus()).endsWith("detail=encoding");
        assertThat(stage.stored(MemoryStore.Usage::bytes)).isLessThan(20_000);
    }

    private static OriginResponse json() {
        return ok().header("Content-Type", "application/json; charset=utf-8")
                .header("ETag", "\"1\"")
                .body(JSON);
    }

    private static OriginResponse gzipped(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return json().header("Content-Encoding", "gzip").body(bytes.toByteArray());
    }

    private static String codingOf(Response response) {
        return Objects.toString(response.header("Content-Encoding"), "identity");
    }

    private static String decode(Response response) {
        InputStream sent = new ByteArrayInputStream(response.body());
        try (InputStream plain = switch (codingOf(response)) {
            case "gzip" -> new GZIPInputStream(sent);
            case "br" -> new BrotliInputStream(sent);
            case "zstd" -> new ZstdInputStream(sent);
            default -> sent;
        }) {
            return new String(plain.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
