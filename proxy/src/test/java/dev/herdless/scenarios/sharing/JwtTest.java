package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Issuer.CLAIMS;
import static dev.herdless.testing.Issuer.RSA;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.scenarios.Operator;
import dev.herdless.testing.Gate;
import dev.herdless.testing.Issuer;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

/** Which tokens verify, and with which keys. */
class JwtTest {
    private static final String SECRET = "0123456789abcdef0123456789abcdef";
    private static final String HEADER = "'alg':'RS256','kid':'rsa'";

    @OnOneNode
    void noBadTokenReadsOrWritesAnEntry(Stage stage) {
        start(stage, "keys: '${ORIGIN}/keys'", RSA);
        String good = RSA.token(CLAIMS);
        long now = stage.clock().wallMillis() / 1000;
        String hmacHeader = "'alg':'HS256','kid':'rsa'";
        List<String> bad = List.of(
                Issuer.OTHER_RSA.token(HEADER, CLAIMS),
                Issuer.OTHER_RSA.token(HEADER + ",'jku':'" + stage.origin().url() + "/other-keys'", CLAIMS),
                Issuer.unsigned("'alg':'none'", CLAIMS) + ".",
                Issuer.unsigned("'alg':'None','kid':'rsa'", CLAIMS) + ".AAAA",
                Issuer.unsigned(HEADER, CLAIMS + ",'admin':true") + good.substring(good.lastIndexOf('.')),
                Issuer.withHmac(hmacHeader, CLAIMS, RSA.pem().getBytes(UTF_8)),
                Issuer.withHmac(hmacHeader, CLAIMS, RSA.keys().getPublic().getEncoded()),
                new Issuer("rsa", "RS512", RSA.keys()).token(CLAIMS),
                RSA.token(CLAIMS.replace("4000000000", "" + now)),
                RSA.token(CLAIMS.replace("4000000000", "'4000000000'")),
                RSA.token("'iss':'https://id.test','aud':'shop'"),
                RSA.token(CLAIMS + ",'nbf':" + (now + 60)),
                RSA.token(CLAIMS.replace("shop", "shops")),
                RSA.token(CLAIMS.replace("'shop'", "['a','b']")),
                RSA.token(CLAIMS.replace("id.test", "id.test/")),
                RSA.token(CLAIMS + ",'aud':'shop'"),
                RSA.token(CLAIMS + ",'cnf':{'jkt':'x'}"),
                RSA.token(HEADER + ",'crit':['x'],'x':1", CLAIMS),
                good + "=",
                good + ", Bearer " + good,
                "junk");

        for (int round = 0; round < 2; round++) {
            for (String token : bad) {
                assertThat(get(stage, token).cacheStatus()).as(token).endsWith("fwd=bypass; detail=unverified");
            }
            assertThat(stage.get("/a").cacheStatus()).endsWith("fwd=bypass; detail=no-credential");
            assertThat(get(stage, good).cacheStatus()).contains(round == 0 ? "stored" : "hit");
        }
        assertThat(stage.origin().calls("/other-keys")).isEmpty();
    }

    @OnOneNode
    void eachKindOfKeyVerifiesFromAUrlAndFromAFile(Stage stage, @TempDir Path directory) throws IOException {
        List<Issuer> issuers = List.of(RSA, Issuer.EC, Issuer.ED);
        String jwks = Issuer.jwks(RSA, Issuer.EC, Issuer.ED).replace("[", "[{\"kty\":\"EC\",\"crv\":\"unknown\"},");
        Files.writeString(directory.resolve("jwks"), "\uFEFF" + jwks);
        Files.writeString(
                directory.resolve("pem"), issuers.stream().map(Issuer::pem).collect(joining()));
        start(stage, "keys: '${ORIGIN}/keys'", RSA, Issuer.EC, Issuer.ED);

        for (String keys : List.of("${ORIGIN}/keys", directory + "/jwks", directory + "/pem")) {
            stage.reload(settings("keys: '" + keys + "'"));
            for (Issuer issuer : issuers) {
                awaitShared(stage, issuer.token(CLAIMS.replace("'shop'", "['other','shop']")));
            }
            assertThat(get(stage, Issuer.OTHER_RSA.token(CLAIMS)).cacheStatus()).contains("unverified");
        }
        Files.writeString(directory.resolve("pem"), Issuer.jwks());
        stage.clock().advanceSeconds(5);
        Stage.until(
                "the removed key is not used",
                () -> get(stage, RSA.token(CLAIMS)).cacheStatus().contains("bypass"));
    }

    @OnOneNode
    void aKeyServerThatNeverFinishesIsAskedAgain(Stage stage) {
        Gate never = new Gate();
        stage.origin().on("/a", numbered()).raw("/keys", (request, socket) -> {
            socket.send(ok().header("Content-Length", 1000).body("{"));
            never.pass();
        });
        stage.start(settings("keys: '${ORIGIN}/keys'"));
        never.awaitArrivals(1);
        stage.origin().on("/keys", ok().body(Issuer.jwks(RSA)));

        Stage.until(
                "the load has failed",
                () -> stage.node(0).cache().verifierStatus().get(0).problem().contains("took over"));
        Stage.until("the keys are loaded", () -> {
            stage.clock().advanceSeconds(5);
            return get(stage, RSA.token(CLAIMS)).cacheStatus().contains("stored");
        });
    }

    @OnOneNode
    void aTokenInACookieVerifiesWithASecretUntilItExpires(Stage stage) {
        start(stage, "secret: " + SECRET + ", cookie: session");
        long expiry = stage.clock().wallMillis() / 1000 + 60;
        String brief =
                Issuer.withHmac("'alg':'HS256'", CLAIMS.replace("4000000000", "" + expiry), SECRET.getBytes(UTF_8));
        String lasting = Issuer.withHmac("'alg':'HS256'", CLAIMS, SECRET.getBytes(UTF_8));

        assertThat(stage.get("/a", "Cookie: _ga=1; session=" + brief).cacheStatus())
                .contains("stored");
        assertThat(stage.get("/a", "Cookie: session=x; session=" + brief).cacheStatus())
                .contains("unverified");
        assertThat(get(stage, lasting).cacheStatus()).contains("no-credential");
        stage.clock().advanceSeconds(60);

        assertThat(stage.get("/a", "Cookie: session=" + brief).cacheStatus()).contains("unverified");
        assertThat(stage.get("/a", "Cookie: session=" + lasting).cacheStatus()).contains("hit");
    }

    @OnOneNode
    void keysRotateAndAnUnknownIdCausesOneFetchInFiveSeconds(Stage stage) {
        start(stage, "keys: '${ORIGIN}/keys'", RSA);
        awaitShared(stage, RSA.token(CLAIMS));
        stage.origin().on("/keys", ok().body(Issuer.jwks(Issuer.OTHER_RSA)));

        IntStream.range(0, 20).forEach(n -> get(stage, RSA.token("'alg':'RS256','kid':'" + n + "'", CLAIMS)));
        assertThat(stage.origin().calls("/keys")).hasSize(1);
        stage.clock().advanceSeconds(5);
        awaitShared(stage, Issuer.OTHER_RSA.token(CLAIMS));

        assertThat(get(stage, RSA.token(CLAIMS)).cacheStatus())
                .as("a remembered token of a removed key")
                .contains("unverified");
        assertThat(stage.origin().calls("/keys")).hasSize(2);
    }

    @OnOneNode
    void keysOutlastAnOutageAndAReloadAndNoRedirectIsFollowed(Stage stage) {
        start(stage, "keys: '${ORIGIN}/keys'", RSA);
        awaitShared(stage, RSA.token(CLAIMS));
        stage.origin().on("/keys", status(302).header("Location", stage.origin().url() + "/other-keys"));

        stage.clock().advanceSeconds(60);
        stage.reload(settings("keys: '${ORIGIN}/keys'"));
        Stage.until(
                "the load has failed",
                () -> !stage.node(0).cache().verifierStatus().get(0).problem().isEmpty());

        assertThat(get(stage, RSA.token(CLAIMS + ",'sub':'new'")).cacheStatus()).contains("hit");
        assertThat(stage.origin().calls("/other-keys")).isEmpty();
    }

    @OnOneNode
    void withoutKeysEveryCallerGoesToTheOrigin(Stage stage) {
        stage.origin().on("/keys", status(503)).on("/a", numbered());
        stage.start(settings("keys: '${ORIGIN}/keys'"));

        Response response = get(stage, RSA.token(CLAIMS));

        assertThat(response.text()).isEqualTo("v1");
        assertThat(response.cacheStatus()).endsWith("detail=verifier-unavailable");
    }

    @OnOneNode
    void explainSaysWhatIsWrongWithAToken(Stage stage) {
        start(stage, "keys: '${ORIGIN}/keys'", RSA);
        awaitShared(stage, RSA.token(CLAIMS));
        String wrong = "Authorization: Bearer " + RSA.token(CLAIMS.replace("shop", "blog"));

        Operator.getAndExplain(stage, "/a", RSA.bearer("ann", "a"));
        Operator.getAndExplain(stage, "/a", wrong);
        Operator.getAndExplain(stage, "/a");

        assertThat(Operator.explain(stage.node(0), "/a", wrong).why()).startsWith("The token's aud");
    }

    private static void start(Stage stage, String keys, Issuer... issuers) {
        stage.origin().on("/keys", ok().body(Issuer.jwks(issuers))).on("/a", numbered());
        stage.start(settings(keys));
        Stage.until(
                "the keys are loaded",
                () -> stage.node(0).cache().verifierStatus().get(0).keys() > 0);
    }

    private static String settings(String keys) {
        return "verifiers: {sso: {jwt: {" + keys + ", issuer: 'https://id.test', audience: shop}}}\n"
                + "defaults: {ttl: 1h, credentials: verified, verifier: sso}";
    }

    /** A request waits only a second for keys, which a busy machine may exceed. */
    private static void awaitShared(Stage stage, String token) {
        Stage.until("the token verifies", () -> get(stage, token).cacheStatus().contains("hit"));
    }

    private static Response get(Stage stage, String token) {
        return stage.get("/a", "Authorization: Bearer " + token);
    }
}
