package dev.herdless.insight.advice;

import static dev.herdless.testing.OriginResponse.ok;
import static dev.herdless.testing.OriginResponse.status;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.herdless.admin.AdminStage;
import dev.herdless.testing.LogWatcher;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdviceTest {
    @AutoClose
    final AdminStage stage = new AdminStage();

    @Test
    void reportsATimestampParameterOnceAndItsFixWorks() {
        stage.origin().on("/items", call -> ok().body(call.target().replaceAll("&_ts=.*", "")));
        stage.start("defaults: {ttl: 1m, key: {headers: [X-Country], ignore_query: [ref]}}");

        times(40, i -> stage.get("/items?page=" + i % 4 + "&_ts=" + i));
        assertThat(stage.advice()).containsExactly("split _ts: key: {headers: [x-country], ignore_query: [ref, _ts]}");
        times(10, i -> stage.get("/items?page=1&_ts=9" + i));
        assertThat(stage.advice()).hasSize(1);
        assertThat(logged("_ts")).hasSize(1);

        stage.edit("defaults: {ttl: 1m, " + stage.stats().at("/advice/0/fix").asText() + "}");
        stage.reload();
        times(40, i -> stage.get("/items?page=" + i % 4 + "&_ts=" + i));
        assertThat(stage.origin().calls()).hasSize(54);
        assertThat(stage.advice()).isEmpty();
    }

    @Test
    void suggestsARuleForAListThatChangesAfterWritesAndItsFixWorks() {
        AtomicInteger version = new AtomicInteger();
        stage.origin()
                .on("/catalog", call -> ok().body("v" + version))
                .on("/clock", call -> ok().body("t" + call.number()))
                .on("/products/*", call -> ok().body("v" + version.incrementAndGet()))
                .on("/login", ok());
        String settings =
                "defaults: {ttl: 1m, stale_while_revalidate: 0s}\nroutes: [{path: '/products/{id}'%s}, {path: /login}]";
        stage.start(settings.formatted(""));

        times(24, i -> {
            stage.advance(Duration.ofSeconds(1));
            stage.send("POST", i % 3 == 0 ? "/products/" + i : "/login");
            stage.advance(Duration.ofSeconds(61));
            stage.get("/catalog");
            stage.get("/clock");
            stage.advice();
        });

        assertThat(stage.advice()).startsWith("invalidates: invalidates: {paths: [\"/catalog\"]}");
        stage.edit(settings.formatted(", " + stage.stats().at("/advice/0/fix").asText()));
        stage.reload();
        stage.send("POST", "/products/1");
        assertThat(stage.get("/catalog").body()).isEqualTo("v" + version);
    }

    @Test
    void aRuleIsNoLongerAdvisedOnceItsEvidenceIsGone() {
        AtomicInteger version = new AtomicInteger();
        stage.origin()
                .on("/products", call -> ok().body("v" + version))
                .on("/products/*", call -> ok().body("v" + version.incrementAndGet()));
        stage.start("defaults: {ttl: 1m, stale_while_revalidate: 0s}\nroutes: [{path: '/products/{id}', mode: pass}]");
        times(8, i -> {
            stage.advance(Duration.ofSeconds(1));
            stage.send("POST", "/products/" + i);
            stage.advance(Duration.ofSeconds(61));
            stage.get("/products");
            stage.advice();
        });
        assertThat(stage.advice()).anyMatch(advice -> advice.startsWith("invalidates"));

        stage.reload();

        assertThat(stage.advice()).noneMatch(advice -> advice.startsWith("invalidates"));
    }

    @Test
    void neverAdvisesIgnoringAParameterThatSelectsTheBody() {
        stage.origin().on("/items", call -> ok().body(call.target()));
        stage.origin().on("/search", call -> ok().body(call.number() % 15 == 0 ? call.target() : "nothing found"));
        stage.start("routes: [{path: /items, ttl: 1m}, {path: /search, ttl: 1m}]");

        times(40, i -> stage.get("/items?id=" + i));
        times(40, i -> stage.get("/search?q=" + i));

        assertThat(stage.advice()).isEmpty();
    }

    @Test
    void neverAdvisesIgnoringACredential() {
        stage.origin().on("/items", ok().body("same"));
        stage.start("defaults: {ttl: 1m, credentials: per_credential, credential_headers: [X-Who]}");

        times(30, i -> stage.get("/items?access_token=" + i));
        times(30, i -> stage.get("/items", "X-Who: " + i));

        assertThat(stage.advice()).isEmpty();
    }

    @Test
    void neverAdvisesIgnoringWhatTheOriginChecksOrWhatSettingsWouldMisread() {
        stage.origin().on("/report", call -> call.target().endsWith("7") ? status(403) : ok().body("same"));
        stage.origin().on("/item", ok().body("same"));
        stage.origin().on("/cors", call -> ok().header("Access-Control-Allow-Origin", call.header("Origin")));
        stage.start("defaults: {ttl: 1m}\nroutes: [{path: /report}, {path: /item}, {path: /cors}]");

        times(30, i -> {
            stage.get("/report?ticket=" + i);
            stage.get("/item?id=1&x,id=" + i);
            stage.get("/cors", "Origin: https://" + i + ".test");
        });

        assertThat(stage.advice()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"_gallery_session", "mp_auth_token", "amp_session"})
    void aSessionCookieIsNotMistakenForAnAnalyticsCookie(String name) {
        stage.origin().on("/page", ok());
        stage.start("defaults: {ttl: 1m}");

        times(25, i -> stage.get("/page", "Cookie: " + (i < 24 ? name : "_ga") + "=1"));

        assertThat(stage.advice()).containsExactly("not_cached credentials: credentials: per_credential");
    }

    @Test
    void aFixForUnmatchedRequestsSaysHowToLeaveOtherRoutesUnchanged() {
        stage.origin().on("/page", ok().header("Cache-Control", "no-store"));
        stage.start("defaults: {ttl: 1m}\nroutes: [{path: /account}]");

        times(25, i -> stage.get("/page"));

        assertThat(stage.stats().at("/advice/0/message").asText()).contains("a last route with path: /**");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ttl: 5m | 404 | public          | ''
            ttl: 5m | 200 | no-cache        | ignore_origin_cache_control: true
            beta: 1 | 200 | max-age=1       | stale_while_revalidate: 1m
            beta: 1 | 200 | s-maxage=1      | ''
            """)
    void refreshesOfShortLivedResponsesDoNotCauseAdviceOnLongLivedOnes(
            String setting, int status, String cacheControl, String fix) {
        stage.origin().on("/asset", ok().header("Cache-Control", "max-age=31536000"));
        stage.origin()
                .on("/hot", status(status).header("Cache-Control", cacheControl).header("ETag", "\"1\""));
        stage.start("defaults: {" + setting + "}").get("/asset");

        requestEvery(ofSeconds(10), 25);

        assertThat(String.join("", stage.stats().path("advice").findValuesAsText("fix")))
                .isEqualTo(fix);
    }

    @Test
    void noTtlIsOfferedThatTheOriginsLifetimeWouldCutShort() {
        stage.origin().on("/hot", ok().header("Cache-Control", "max-age=60"));
        stage.start("defaults: {ttl: 1m}");

        requestEvery(ofSeconds(200), 22);

        assertThat(stage.advice()).contains("ttl: ");
    }

    @Test
    void aBodyThatChangesWithTimeDoesNotHideTheParameter() {
        stage.origin().on("/items", call -> ok().body("version " + call.number() / 10));
        stage.start("defaults: {ttl: 1m}");

        times(35, i -> stage.get("/items?v=" + i));

        assertThat(stage.advice()).containsExactly("split v: key: {ignore_query: [v]}");
    }

    @Test
    void anotherUrlsChangeOfStatusDoesNotHideTheParameter() {
        stage.origin().on("/items", ok().body("same")).on("/new", status(404));
        stage.start("defaults: {ttl: 1m}").get("/new");
        stage.origin().on("/new", ok());
        stage.advance(ofSeconds(2));
        stage.get("/new");

        times(30, i -> stage.get("/items?v=" + i));

        assertThat(stage.advice()).containsExactly("split v: key: {ignore_query: [v]}");
    }

    @Test
    void aCacheBusterIsNamedWithoutAFixWhenEveryBodyDiffers() {
        stage.origin().on("/items", call -> ok().body("call " + call.number()));
        stage.start("defaults: {ttl: 1m}");

        times(30, i -> stage.get("/items?_ts=" + i));

        assertThat(stage.advice()).containsExactly("split _ts: ");
    }

    @Test
    void reportsAHeaderAndAParameterThatMaskEachOther() {
        stage.origin().on("/items", ok().body("same"));
        stage.start("defaults: {ttl: 1m}");

        times(30, i -> stage.get("/items?cb=" + i, "X-Nonce: " + i, "X-Api-Version: 2"));

        assertThat(stage.advice())
                .containsExactly("split cb, x-nonce: key: {ignore_query: [cb], ignore_headers: [x-nonce]}");
    }

    @Test
    void pointsAtTheOriginsVaryWhenNoSettingHelps() {
        stage.origin().on("/items", ok().header("Vary", "User-Agent").body("same"));
        stage.start("defaults: {ttl: 1m}");

        times(30, i -> stage.get("/items", "User-Agent: browser/" + i));

        assertThat(stage.advice()).containsExactly("split user-agent: ");
        assertThat(stage.stats().at("/advice/0/message").asText()).contains("Vary");
    }

    @Test
    void theLogSaysOnceWhyARouteIsMostlyNotCached() {
        stage.origin().on("/*", ok()).on("/login", ok().header("Set-Cookie", "id=1"));
        stage.start("""
                defaults: {ttl: 1m}
                routes: [{path: /login}, {path: /api}, {path: /pages}, {path: /mixed}, {path: /raw, mode: pass}]
                """);

        times(25, i -> {
            stage.get("/login");
            stage.get("/api", "X-Api-Key: k");
            stage.get("/pages", "Cookie: _ga=1; theme=2");
            stage.get("/mixed", i % 4 == 0 ? "X-Api-Key: k" : "Accept: */*");
            stage.get("/raw");
        });
        stage.advance(ofSeconds(5));

        await().until(() -> logged("Suggested setting:").size() == 3);
        assertThat(stage.advice())
                .containsExactly(
                        "not_cached set-cookie: drop_set_cookie: true",
                        "not_cached credentials: credentials: per_credential",
                        "not_cached credentials: credentials: per_credential");
        assertThat(logged("Route /pages")).singleElement().asString().contains("credential_cookies");
        assertThat(logged("Route /api")).singleElement().asString().contains("X-Api-Key");
    }

    @Test
    void refreshesThatChangeNothingLeadToALongerTtl() {
        stage.origin().on("/still", ok().body("same")).on("/lively", call -> ok().body("v" + call.number()));
        stage.origin().on("/own", ok().header("Cache-Control", "max-age=5").body("same"));
        stage.start("""
                defaults: {ttl: 30s, stale_while_revalidate: 0}
                routes: [{path: /still}, {path: /lively}, {path: /own}]
                """);

        times(21, i -> {
            stage.get("/still");
            stage.get("/lively");
            stage.get("/own");
            stage.advance(ofSeconds(31));
        });

        assertThat(stage.advice()).filteredOn(item -> item.startsWith("ttl")).containsExactly("ttl: ttl: 5m", "ttl: ");
        assertThat(logged("Route /still: 100% of 20 refreshes changed nothing"))
                .singleElement()
                .asString()
                .contains("about 18");
        assertThat(logged("Route /own: 100%")).singleElement().asString().contains("origin's Cache-Control");
    }

    @Test
    void staleResponsesLeadToABetaThatWouldPreventThem() {
        slowOrigin(ofSeconds(1));
        stage.start("defaults: {ttl: 10s, beta: 0}");

        requestEvery(ofMillis(500), 280);

        assertThat(stage.advice()).singleElement().asString().matches("beta beta: beta: [48]");
        assertThat(stage.stats().at("/advice/0/message").asText()).contains("got a stale response", "1000 ms fetch");
    }

    @Test
    void anOriginTooSlowForAnyBetaLeadsToALongerTtl() {
        slowOrigin(ofSeconds(3));
        stage.start("defaults: {ttl: 2s, stale_while_revalidate: 0}");

        requestEvery(ofSeconds(3), 12);

        assertThat(stage.advice()).containsExactly("beta lifetime: ttl: 12s");
        assertThat(stage.stats().at("/advice/0/message").asText()).contains("11 waited");
    }

    @Test
    void timelyRefreshesLeadToNoAdvice() {
        slowOrigin(ofMillis(10));
        stage.start("defaults: {ttl: 10s}");

        requestEvery(ofMillis(500), 120);

        assertThat(stage.origin().calls()).hasSizeGreaterThan(5);
        assertThat(stage.advice()).isEmpty();
    }

    @Test
    void waitsForRarelyRequestedKeysLeadToALongerStaleWindow() {
        slowOrigin(ofMillis(100));
        stage.start("defaults: {ttl: 10s}");

        requestEvery(ofSeconds(30), 12);

        assertThat(stage.advice()).containsExactly("beta stale_while_revalidate: stale_while_revalidate: 100s");
    }

    private void slowOrigin(Duration fetch) {
        stage.origin().on("/hot", call -> {
            stage.advance(fetch);
            return ok().body("v" + call.number());
        });
    }

    private void requestEvery(Duration pause, int requests) {
        times(requests, i -> {
            stage.get("/hot");
            stage.settle();
            stage.advance(pause);
        });
    }

    private static List<String> logged(String words) {
        return LogWatcher.lines().stream().filter(line -> line.contains(words)).toList();
    }

    private static void times(int count, IntConsumer step) {
        IntStream.range(0, count).forEach(step);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void offersToIgnoreTheLanguageOnlyIfBodiesAgree(boolean agree) {
        stage.origin().on("/items", call -> ok().body(agree ? "same" : call.header("Accept-Language")));
        stage.start("defaults: {ttl: 1m}");

        times(40, i -> stage.get("/items", "Accept-Language: en-" + i));

        assertThat(stage.advice())
                .isEqualTo(
                        agree ? List.of("split accept-language: key: {ignore_headers: [accept-language]}") : List.of());
    }
}
