package dev.herdless.scenarios.sharing;

import static dev.herdless.scenarios.OriginHandlers.numbered;
import static dev.herdless.testing.Issuer.CLAIMS;
import static dev.herdless.testing.Issuer.RSA;
import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Reason;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.scenarios.Operator;
import dev.herdless.testing.Client;
import dev.herdless.testing.ClientGroup;
import dev.herdless.testing.ClientRequest;
import dev.herdless.testing.Gate;
import dev.herdless.testing.Issuer;
import dev.herdless.testing.LogWatcher;
import dev.herdless.testing.OnEveryFleet;
import dev.herdless.testing.OnOneNode;
import dev.herdless.testing.RedisServer;
import dev.herdless.testing.Response;
import dev.herdless.testing.Stage;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Who shares an entry on a route with {@code credentials: verified}. */
class VerifiedSharingTest {
    private static final String ANN = RSA.bearer("ann", "acme");
    private static final String BOB = RSA.bearer("bob", "acme");
    private static final String EVE = RSA.bearer("eve", "evil");

    @OnEveryFleet
    void eachTenantHasOneFetchThoughTheOriginVariesByTheToken(Stage stage) {
        start(stage, "key: {claims: [tenant]}");
        Gate gate = stage.origin().holding("/a", numbered("Vary: Authorization"));

        ClientGroup clients =
                stage.sendAtOnce(18, n -> ClientRequest.get("/a", RSA.bearer("user" + n, "tenant" + n % 2)));
        stage.openOnceWaiting(gate, 16);

        List<String> texts = clients.texts();
        assertThat(texts.subList(0, 2)).containsExactlyInAnyOrder("v1", "v2");
        IntStream.range(0, 18).forEach(n -> assertThat(texts.get(n)).isEqualTo(texts.get(n % 2)));
        assertThat(stage.origin().calls("/a"))
                .hasSize(2)
                .allMatch(call -> call.header("Authorization").startsWith("Bearer ey"));
    }

    @OnOneNode
    void claimsThatDifferInAnyWayKeepEntriesApart(Stage stage) {
        start(stage, "key: {claims: [realm.roles, 'https://shop.test/org']}");
        String roles = ",'realm':{'roles':['a']}";
        List<String> callers = Stream.of(
                        "1",
                        "1.0",
                        "'1'",
                        "18446744073709551616",
                        "18446744073709551617",
                        "'\\ud800'",
                        "'?'",
                        "['a','b']",
                        "'a,b'")
                .map(org -> CLAIMS + roles + ",'https://shop.test/org':" + org)
                .toList();

        for (String claims : callers) {
            assertThat(withClaims(stage, claims + ",'sub':1").cacheStatus())
                    .as(claims)
                    .contains("stored");
            assertThat(withClaims(stage, claims + ",'sub':2").cacheStatus())
                    .as(claims)
                    .contains("hit");
        }
        assertThat(withClaims(stage, callers.get(0).replace("['a']", "['b']")).cacheStatus())
                .contains("stored");
        assertThat(withClaims(stage, callers.get(0).replace(roles, ",'realm.roles':['a']"))
                        .cacheStatus())
                .contains("stored");
        assertThat(withClaims(stage, CLAIMS + roles).cacheStatus()).endsWith("missing-claim");
        assertThat(withClaims(stage, CLAIMS + roles + ",'https://shop.test/org':null")
                        .cacheStatus())
                .endsWith("missing-claim");
    }

    @OnOneNode
    void aCredentialBesideTheTokenKeepsEntriesApart(Stage stage) {
        start(stage, "");

        for (String other : List.of("Cookie: session=admin", "X-Api-Key: admin")) {
            assertThat(stage.get("/a", ANN, other).cacheStatus()).contains("stored");
            assertThat(stage.get("/a", BOB, other).cacheStatus()).contains("hit");
        }
        assertThat(stage.get("/a", BOB).cacheStatus()).contains("stored");
    }

    @OnEveryFleet
    void aRefusalGoesToItsCallerAloneAndAWaiterFetchesNext(Stage stage) {
        start(stage, "");
        for (int refusal : List.of(401, 403, 429, 302)) {
            String path = "/" + refusal;
            Gate gate = stage.origin()
                    .holding(
                            path,
                            call -> call.number() == 1
                                    ? status(refusal)
                                            .header("Cache-Control", "max-age=60")
                                            .body("not you")
                                    : ok().body("v" + call.number()));

            Client refused = stage.connect().send(ClientRequest.get(path, EVE));
            gate.awaitArrivals(1);
            ClientGroup others = stage.sendAtOnce(6, ClientRequest.get(path, ANN));
            stage.openOnceWaiting(gate, 6);

            assertThat(refused.read())
                    .extracting(Response::status, Response::text)
                    .containsExactly(refusal, "not you");
            assertThat(others.texts()).containsOnly("v2");
            stage.settleFleet();
        }
    }

    @OnEveryFleet
    void aRefusedRefreshLeavesTheEntryForTheNextCallerToRefresh(Stage stage) {
        start(stage, "");
        stage.origin()
                .on(
                        "/a",
                        call -> EVE.endsWith(call.header("Authorization"))
                                ? status(401)
                                : ok().body("v" + call.number()));
        stage.fill("/a", ANN);
        stage.clock().advanceSeconds(61);

        for (String caller : List.of(EVE, EVE, BOB)) {
            assertThat(stage.get(stage.node(0), "/a", caller).text()).isEqualTo("v1");
            stage.settleFleet();
        }

        assertThat(stage.get(stage.node(0), "/a", ANN).text()).isEqualTo("v3");
    }

    @OnOneNode
    void staleAndFrozenEntriesNeedVerificationToo(Stage stage) {
        start(stage, "stale_while_revalidate: 0s");
        stage.fill("/a", ANN);
        stage.origin().on("/a", status(503));
        stage.clock().advanceSeconds(61);

        for (RouteOverride.Mode mode : List.of(RouteOverride.Mode.OFF, RouteOverride.Mode.FREEZE)) {
            stage.node(0).cache().override(new RouteOverride("default", mode, Duration.ofMinutes(1)));
            assertThat(stage.get("/a", BOB).text()).isEqualTo("v1");
            assertThat(stage.get("/a").status()).isEqualTo(503);
            assertThat(stage.get("/a", "Authorization: Bearer junk").status()).isEqualTo(503);
        }
    }

    @OnOneNode
    void whatIsMeantForOneCallerIsNotShared(Stage stage) {
        start(stage, "");
        stage.origin()
                .on("/private", numbered("Cache-Control: private"))
                .on("/cookie", numbered("Set-Cookie: a=1"))
                .on("/hidden", numbered(404))
                .on("/named", numbered("X-User-Id: ann", "X-Refresh-Token: secret"));
        List.of("/private", "/cookie", "/hidden", "/named").forEach(path -> stage.get(path, ANN));

        assertThat(stage.get("/private", BOB).text()).isEqualTo("v2");
        assertThat(stage.get("/cookie", BOB).text()).isEqualTo("v2");
        assertThat(stage.get("/hidden", BOB).text()).isEqualTo("v2");
        assertThat(stage.get("/named", BOB).toString()).contains("hit").doesNotContain("ann", "secret");
    }

    @OnOneNode
    void aReloadThatChangesWhoMayReadStartsCold(Stage stage) {
        start(stage, "");
        stage.get("/a", ANN);

        stage.reload(settings("key: {claims: [tenant]}"));
        assertThat(stage.get("/a", EVE).text()).isEqualTo("v2");
        stage.reload("defaults: {ttl: 1m}");
        assertThat(stage.get("/a").text()).isEqualTo("v3");
    }

    @OnEveryFleet
    void warmingVerifiesItsOwnCredential(Stage stage) {
        start(stage, "key: {claims: [tenant]}");
        String url = "http://" + ClientRequest.HOST + "/a";

        assertThat(Operator.warm(stage.node(0), url, false).reason()).isEqualTo(Reason.NO_CREDENTIAL);
        assertThat(Operator.warm(stage.node(0), url, false, ANN).isStored()).isTrue();

        assertThat(stage.get(stage.node(1), "/a", BOB).text()).isEqualTo("v1");
        assertThat(stage.get(stage.node(1), "/a", EVE).text()).isEqualTo("v2");
    }

    @Test
    void noTokenOrClaimReachesRedisOrTheLog() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Stage stage = Stage.threeNodes(redis)) {
            start(stage, "key: {claims: [tenant]}");
            stage.fill("/a", ANN);

            String held = redis.keys("*").stream()
                    .map(key -> key + (redis.call("TYPE", key).equals("hash") ? redis.call("HGETALL", key) : ""))
                    .collect(joining());

            assertThat(held).contains("v1");
            assertThat(held + LogWatcher.lines()).doesNotContain("acme", ANN.substring(ANN.length() - 20));
        }
    }

    private static void start(Stage stage, String more) {
        stage.origin().on("/keys", ok().body(Issuer.jwks(RSA))).on("/a", numbered());
        stage.start(settings(more));
        Stage.until(
                "the keys are loaded",
                () -> stage.nodes().stream()
                        .allMatch(node -> node.cache().verifierStatus().get(0).keys() > 0));
    }

    private static String settings(String more) {
        return "verifiers: {sso: {jwt: {keys: '${ORIGIN}/keys', issuer: 'https://id.test', audience: shop}}}\n"
                + "defaults: {ttl: 1m, credentials: verified, verifier: sso, " + more + "}";
    }

    private static Response withClaims(Stage stage, String claims) {
        return stage.get("/a", "Authorization: Bearer " + RSA.token(claims));
    }
}
