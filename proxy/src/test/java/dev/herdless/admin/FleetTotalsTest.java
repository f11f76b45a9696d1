package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FleetTotalsTest {
    @Test
    void anotherNodesHistoryIsAddedAtItsAgeAndMayReachFurtherBack() {
        FleetTotals totals = totalsOf(figures("a", "1.0", 1, 2, 3, 4, 5));

        totals.add(figures("b", "1.0", 10, 20, 30, 40, 50), 2000);

        assertThat(totals.finish().path("history").findValuesAsText("hit")).containsExactly("10", "20", "31", "42");
    }

    @Test
    void warnsOfDifferentVersionsAndOfANodeWithoutFigures() {
        FleetTotals totals = totalsOf(figures("a", "1.0"));

        totals.add(figures("b", "1.1"), 0);

        assertThat(totals.finish().path("warnings"))
                .map(JsonNode::asText)
                .containsExactly(
                        "The nodes run different versions: 1.0 on a; 1.1 on b.",
                        "The figures leave out c, from which this node has none.");
    }

    @Test
    void anotherNodesShadowFindingReplacesTheAdviceToCache() {
        ObjectNode own = figures("a", "1.0");
        own.withArrayProperty("advice")
                .addObject()
                .put("route", "r")
                .put("kind", "ready")
                .put("fix", "mode: cache");
        FleetTotals totals = totalsOf(own);

        ObjectNode other = figures("b", "1.0");
        other.putArray("shadow_warnings").add("r");

        totals.add(other, 0);

        assertThat(totals.finish().path("advice"))
                .singleElement()
                .asString()
                .contains("per_caller", "On b,")
                .doesNotContain("mode: cache");
    }

    @Test
    void aShadowRouteIsInDoubtUntilEveryNodesFiguresHaveCome() {
        FleetTotals totals = totalsOf(figures("a", "1.0"));
        totals.add(figures("b", "1.0"), 0);
        assertThat(FleetTotals.shadowWarning(totals.finish(), "r")).contains("on c is not known");

        totals.add(figures("c", "1.0"), 0);

        assertThat(FleetTotals.shadowWarning(totals.finish(), "r")).isEmpty();
    }

    @Test
    void aNodeSaysThatItHasMoreRoutesOnlyIfItLeavesSomeOut() {
        ObjectNode stats = figures("a", "1.0").put("config_digest", "d");
        Stream.of("nodes", "reload_mistakes", "advice").forEach(stats::putArray);
        Runnable addRoute = () -> stats.withArrayProperty("routes")
                .addObject()
                .putObject("counts")
                .put("requests", 1);
        IntStream.range(0, SharedFigures.MAX_ROUTES).forEach(i -> addRoute.run());
        JsonNode all = SharedFigures.unpack(SharedFigures.pack(stats)).orElseThrow();
        addRoute.run();
        JsonNode busiest = SharedFigures.unpack(SharedFigures.pack(stats)).orElseThrow();

        assertThat(all.path("has_more_routes").asBoolean()).isFalse();
        assertThat(busiest.path("has_more_routes").asBoolean()).isTrue();
        assertThat(busiest.path("routes")).hasSize(SharedFigures.MAX_ROUTES);
    }

    private static FleetTotals totalsOf(ObjectNode own) {
        ObjectNode stats = own.deepCopy();
        for (String name : new String[] {"a", "b", "c"}) {
            stats.withArrayProperty("nodes")
                    .addObject()
                    .put("name", name)
                    .put("self", name.equals("a"))
                    .put("live", true)
                    .put("lost", false);
        }
        return new FleetTotals(stats, own);
    }

    private static ObjectNode figures(String name, String version, int... hits) {
        String history = Arrays.stream(hits)
                .mapToObj("{\"per_second\": {\"hit\": %d}}"::formatted)
                .collect(Collectors.joining(","));
        return parse("""
                {"name": "%s", "version": "%s", "totals": {}, "cache": {}, "routes": [], "history": [%s]}""".formatted(name, version, history));
    }

    private static ObjectNode parse(String json) {
        try {
            return (ObjectNode) AdminJson.read(json.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
