package dev.herdless.admin;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.herdless.testing.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EntryListTest {
    @AutoClose
    final AdminStage stage = new AdminStage();

    @Test
    void pagesListEveryValidEntryOfBothTiersOnce() {
        stage.start("memory: 16MiB\ndefaults: {ttl: 1h}")
                .origin()
                .on(
                        "*",
                        request -> ok().header("Cache-Tag", request.path().endsWith("0") ? "ten" : "other")
                                .body("x".repeat(4000)));
        IntStream.range(0, 500).forEach(i -> stage.get("/p/" + i));
        stage.settle();
        Stage.until(
                "packing has ended",
                () -> stage.stats().at("/cache/packed_entries").asInt() > 200
                        && all("limit=1000").size() == 500);

        assertThat(all("limit=7")).hasSize(500).doesNotHaveDuplicates();
        assertThat(all("tag=ten&prefix=/p/1&limit=3")).hasSize(11);

        stage.adminPost("/purge", "{'tags':['other']}");
        assertThat(all("prefix=http://localhost/p/")).hasSize(50);
        assertThat(all("prefix=http://other.test/p/")).isEmpty();
    }

    @Test
    void aRowHasItsRouteAndQueryAndNoCredential() {
        stage.start(
                        "routes: [{path: /s, name: strict, ttl: 1m, consistency: strict, credentials: per_credential}, {path: /**, ttl: 1m}]")
                .origin()
                .on("*", ok().header("Cache-Tag", "t").body("abc"));
        stage.get("/s?page=2&api_key=hunter2", "Authorization: Bearer hunter2");
        stage.get("/other");
        stage.advance(Duration.ofSeconds(10));

        ObjectNode row = (ObjectNode)
                stage.adminGet("/entries?route=strict").json().path("entries").get(0);

        assertThat(row.without("id").toString().replace('"', '\''))
                .isEqualTo(
                        "{'url':'http://localhost/s?page=2&api_key=REDACTED','exact':false,'route':'strict','status':200,'bytes':3,'age':10,'ttl':50,'tags':['t'],'varies_by':['authorization']}");
    }

    @Test
    void eachVariantHasARowThatNamesItsHeadersButNotTheirValues() {
        stage.start("defaults: {ttl: 1m}")
                .origin()
                .on("*", ok().header("Vary", "User-Agent").body("abc"));
        stage.get("/a", "User-Agent: phone");
        stage.get("/a", "User-Agent: tablet");

        JsonNode rows = stage.adminGet("/entries").json().path("entries");

        assertThat(rows.findValues("varies_by"))
                .map(names -> names.path(0).asText())
                .containsExactly("user-agent", "user-agent");
        assertThat(rows.toString()).doesNotContain("phone", "tablet");
    }

    @Test
    void aRouteListsItsEntriesHoweverTheirPathsAreSpelled() {
        stage.start("defaults: {ttl: 1m}\nroutes: [{path: /p/**, name: p}, {path: /caf%C3%A9/*, name: cafe}]")
                .origin()
                .on("*", ok());
        List.of("/p/1?q=%25", "/p/a%40b", "/%70/2", "/caf%c3%a9/1", "/other").forEach(stage::get);

        assertThat(all("route=p")).hasSize(3);
        assertThat(all("route=cafe")).hasSize(1);
        assertThat(all("route=default")).containsExactly("http://localhost/other");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "limit=0",
                "limit=1001",
                "limit=x",
                "after=x",
                "after=5_ffffffffffffffff",
                "route=none",
                "prefix=a",
                "prefx=/a",
                "tag=%zz"
            })
    void aBadQueryIsRefused(String query) {
        assertThat(stage.start("defaults: {ttl: 1h}")
                        .adminGet("/entries?" + query)
                        .status())
                .isEqualTo(400);
    }

    private List<String> all(String query) {
        List<String> urls = new ArrayList<>();
        JsonNode page = stage.adminGet("/entries?" + query).json();
        urls.addAll(page.findValuesAsText("url"));
        while (page.path("more").asBoolean()) {
            page = stage.adminGet(
                            "/entries?" + query + "&after=" + page.path("next").asText())
                    .json();
            urls.addAll(page.findValuesAsText("url"));
        }
        return urls;
    }
}
