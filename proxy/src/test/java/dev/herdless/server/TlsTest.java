package dev.herdless.server;

import static dev.herdless.testing.OriginResponse.ok;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.herdless.server.tls.KeyPairLoader;
import dev.herdless.server.tls.TlsContexts;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    private static final String CLOSING_GET = "GET /a HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

    @TempDir
    Path folder;

    private Programs programs;

    @BeforeEach
    void makeCertificate() {
        programs = new Programs(folder);
        programs.makePair("site");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "genpkey -algorithm RSA",
                "genrsa -traditional",
                "ecparam -genkey -name prime256v1",
                "ecparam -genkey -name secp384r1 -noout",
                "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384"
            })
    void servesEveryUsualFormOfKey(String maker) throws Exception {
        programs.run("openssl " + maker + " -out site.key");
        programs.certify("site");
        try (Stage stage = Stage.oneNode()) {
            assertThat(programs.run("curl -sS --cacert site.crt " + serve(stage, "site") + "/a"))
                    .isEqualTo("A");
        }
    }

    @Test
    void readsChainAndKeyFromOneFileAsWindowsSavesIt() throws IOException {
        programs.makePair("issuer");
        String all = "\uFEFFBag Attributes\n" + text("site.key") + text("site.crt") + text("issuer.crt");
        Files.writeString(folder.resolve("all.pem"), all.replace("\n", "\r\n"));

        assertThat(read("all.pem", "all.pem").chain())
                .extracting(certificate -> certificate.getSubjectX500Principal().getName())
                .containsExactly("CN=site", "CN=issuer");
    }

    @Test
    void saysWhatIsWrongWithTheFiles() throws IOException {
        programs.makePair("other");
        programs.run("openssl genrsa -traditional -out rsa.key");
        programs.run("openssl pkey -in site.key -aes128 -passout pass:word -out locked.key");
        programs.run("openssl genpkey -algorithm ed25519 -out edwards.key");
        programs.certify("edwards");
        Files.writeString(
                folder.resolve("cut.crt"), text("site.crt") + text("other.crt").substring(0, 100));

        assertThatThrownBy(() -> read("site.crt", "other.key"))
                .hasMessageContainingAll("other.key does not belong to the first certificate in", "site.crt");
        assertThatThrownBy(() -> read("site.crt", "rsa.key")).hasMessageContaining("rsa.key does not belong");
        assertThatThrownBy(() -> read("site.crt", "locked.key")).hasMessageContaining("locked.key is encrypted");
        assertThatThrownBy(() -> read("edwards.crt", "edwards.key")).hasMessageContaining("use RSA or EC");
        assertThatThrownBy(() -> read("cut.crt", "site.key")).hasMessageContaining("cut.crt is cut short");
        assertThatThrownBy(() -> read("site.crt", "none.key")).hasMessageContaining("none.key cannot be read");
    }

    @OnOneNode
    void supportsAndResumesTls12And13(Stage stage) {
        serve(stage, "site");
        for (String version : List.of("2", "3")) {
            String client = "openssl s_client -ign_eof -tls1_" + version + " -connect 127.0.0.1:" + port(stage);

            assertThat(programs.attempt(client + " -sess_out session", CLOSING_GET)
                            .output())
                    .contains("New, TLSv1." + version, "HTTP/1.1 200 OK");
            assertThat(programs.attempt(client + " -sess_in session", CLOSING_GET)
                            .output())
                    .contains("Reused, TLSv1." + version, "HTTP/1.1 200 OK");
        }
    }

    @OnOneNode
    void alpnChoosesTheVersionAndTheOriginIsToldOfHttps(Stage stage) throws Exception {
        URI url = URI.create(serve(stage, "site") + "/a");
        for (HttpClient.Version version : HttpClient.Version.values()) {
            HttpResponse<String> response = trusting("site.crt")
                    .send(HttpRequest.newBuilder(url).version(version).build(), HttpResponse.BodyHandlers.ofString());

            assertThat(response.version()).isEqualTo(version);
            assertThat(response.body()).isEqualTo("A");
        }
        assertThat(stage.origin().calls("/a"))
                .singleElement()
                .satisfies(call -> assertThat(call.header("X-Forwarded-Proto")).isEqualTo("https"));
    }

    @OnOneNode
    void picksUpARenewalThroughASwappedSymlink(Stage stage) throws IOException {
        for (String name : List.of("old", "new")) {
            programs.makePair(name);
            Path version = Files.createDirectory(folder.resolve(name));
            Files.copy(folder.resolve(name + ".crt"), version.resolve("tls.crt"));
            Files.copy(folder.resolve(name + ".key"), version.resolve("tls.key"));
        }
        Files.createSymbolicLink(folder.resolve("live"), Path.of("old"));
        String url = serve(stage, "live/tls") + "/a";
        programs.run("curl -sS --cacert old.crt " + url);

        Files.move(
                Files.createSymbolicLink(folder.resolve("next"), Path.of("new")), folder.resolve("live"), ATOMIC_MOVE);

        Stage.until("it is renewed", () -> logged("Using the new certificate") == 1);
        assertThat(programs.run("curl -sS --cacert new.crt " + url)).isEqualTo("A");
    }

    @OnOneNode
    void keepsTheOldPairAndItsConnectionsUntilTheNewIsComplete(Stage stage) throws Exception {
        String url = serve(stage, "site") + "/a";
        Files.copy(folder.resolve("site.crt"), folder.resolve("old.crt"));
        Client open = stage.own(
                new Client(trusting("old.crt").sslContext().getSocketFactory().createSocket("localhost", port(stage))));
        open.exchange(ClientRequest.get("/a"));
        programs.makePair("new");

        Files.move(folder.resolve("new.key"), folder.resolve("site.key"), ATOMIC_MOVE);
        Stage.until("the files have been checked", () -> logged("Keeping the certificate in use") == 1);
        assertThat(programs.run("curl -sS --cacert old.crt " + url)).isEqualTo("A");
        Files.move(folder.resolve("new.crt"), folder.resolve("site.crt"), ATOMIC_MOVE);
        Stage.until("it is renewed", () -> logged("Using the new certificate") == 1);

        assertThat(programs.run("curl -sS --cacert site.crt " + url)).isEqualTo("A");
        assertThat(open.exchange(ClientRequest.get("/a")).text()).isEqualTo("A");
    }

    @Test
    void logsABadPairOnce() throws IOException {
        try (TlsContexts tlsContexts = new TlsContexts(folder.resolve("site.crt"), folder.resolve("site.key"))) {
            Files.writeString(folder.resolve("site.crt"), text("site.crt").substring(0, 200));
            tlsContexts.renew();
            assertThat(LogWatcher.lines()).as("while it may still be written").isEmpty();

            for (int check = 0; check < 5; check++) {
                tlsContexts.renew();
            }
        }
        assertThat(LogWatcher.lines()).singleElement().asString().contains("site.crt is cut short");
    }

    @OnOneNode
    void tellsAPlainClientToUseHttps(Stage stage) {
        serve(stage, "site");

        Response response =
                stage.own(new Client(stage.node(0).server().tlsAddress())).exchange(ClientRequest.get("/a"));

        assertThat(response.status()).isEqualTo(400);
        assertThat(response.text()).contains("Use https://");
    }

    @OnOneNode
    void doesNotLogFailedHandshakes(Stage stage) {
        String url = serve(stage, "site") + "/a";
        programs.makePair("other");
        String old = "openssl s_client -tls1_1 -cipher DEFAULT:@SECLEVEL=0 -connect 127.0.0.1:" + port(stage);

        assertThat(programs.attempt("curl -sS --cacert other.crt " + url, "").status())
                .isEqualTo(60);
        assertThat(programs.attempt(old, "").output()).contains("alert protocol version");

        Stage.until("both are closed", () -> stage.node(0).server().openConnections() == 0);
        assertThat(LogWatcher.lines()).noneMatch(line -> line.contains("WARN"));
    }

    @OnOneNode
    void aSilentConnectionIsCountedAndDrained(Stage stage) throws Exception {
        serve(stage, "site");
        Server server = stage.node(0).server();
        List<Client> silent = List.of(stage.connect(), stage.own(new Client(server.tlsAddress())));
        Stage.until("both count", () -> server.openConnections() == 2);

        server.drain().toCompletableFuture().get(20, SECONDS);

        assertThat(silent).allSatisfy(client -> assertThat(client.readToEnd()).isEmpty());
    }

    @OnOneNode
    void carriesAWebSocket(Stage stage) throws Exception {
        serve(stage, "site");
        stage.origin().raw("/chat", (call, wire) -> {
            wire.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                    + "Sec-WebSocket-Accept: " + accept(call.header("Sec-WebSocket-Key")) + "\r\n\r\n");
            byte[] start = wire.in().readNBytes(6);
            byte[] message = wire.in().readNBytes(start[1] & 0x7f);
            for (int i = 0; i < message.length; i++) {
                message[i] = (byte) (message[i] ^ start[2 + i % 4]);
            }
            wire.write(new byte[] {start[0], (byte) message.length}).write(message);
            wire.in().readAllBytes();
        });
        CompletableFuture<String> echo = new CompletableFuture<>();
        WebSocket socket = trusting("site.crt")
                .newWebSocketBuilder()
                .buildAsync(URI.create("wss://localhost:" + port(stage) + "/chat"), new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
                        echo.complete(text.toString());
                        return echo;
                    }
                })
                .get(30, SECONDS);

        socket.sendText("hello", true).get(30, SECONDS);

        assertThat(echo.get(30, SECONDS)).isEqualTo("hello");
        socket.abort();
    }

    private String serve(Stage stage, String name) {
        stage.origin().on("/a", ok().body("A"));
        stage.start(programs.tls(name) + "defaults: {ttl: 1m}");
        return "https://localhost:" + port(stage);
    }

    private static int port(Stage stage) {
        return stage.node(0).server().tlsAddress().getPort();
    }

    private static long logged(String text) {
        return LogWatcher.lines().stream().filter(line -> line.contains(text)).count();
    }

    private String text(String file) throws IOException {
        return Files.readString(folder.resolve(file));
    }

    private KeyPairLoader.CertifiedKey read(String certificate, String key) throws IOException {
        return KeyPairLoader.load(folder.resolve(certificate), folder.resolve(key));
    }

    private HttpClient trusting(String certificate) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(folder.resolve(certificate))) {
            store.setCertificateEntry(
                    "site", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return HttpClient.newBuilder().sslContext(context).build();
    }

    /** RFC 6455 §4.2.2. */
    private static String accept(String key) {
        try {
            byte[] text = (key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8);
            return Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("SHA-1").digest(text));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }
}
