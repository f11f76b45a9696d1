package dev.herdless.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/**
 * The part of a node's statistics that it shares with the fleet, and its form in Redis. It has no URL, so hot keys and advice
 * stay on their node.
 */
final class SharedFigures {
    static final int MAX_ROUTES = 500;
    private static final int MAX_BYTES = 4 << 20;

    private SharedFigures() {}

    /** A copy of everything but the routes. */
    static ObjectNode summaryOf(ObjectNode stats) {
        ObjectNode figures = stats.objectNode();
        Stream.of("version", "config_digest", "totals", "history", "cache")
                .forEach(name -> figures.set(name, stats.get(name).deepCopy()));
        stats.get("nodes")
                .valueStream()
                .filter(node -> node.get("self").asBoolean())
                .forEach(self -> figures.set("name", self.get("name")));
        figures.put("reload_refused", !stats.get("reload_mistakes").isEmpty());
        ArrayNode warned = figures.putArray("shadow_warnings");
        stats.get("advice")
                .valueStream()
                .filter(FleetTotals::isAgainstCaching)
                .forEach(advice -> warned.add(advice.get("route")));
        return figures;
    }

    /**
     * The summary and the busiest routes, compressed.
     *
     * @param stats is modified
     */
    static byte[] pack(ObjectNode stats) {
        List<JsonNode> active = stats.get("routes")
                .valueStream()
                .filter(route -> count(route, "requests") + count(route, "origin_calls") > 0)
                .sorted(Comparator.comparingLong(route -> -count(route, "requests")))
                .toList();
        ObjectNode figures = summaryOf(stats).put("has_more_routes", active.size() > MAX_ROUTES);
        ArrayNode routes = figures.putArray("routes").addAll(active.subList(0, Math.min(active.size(), MAX_ROUTES)));
        routes.findParents("examples").forEach(shadow -> ((ObjectNode) shadow).remove("examples"));
        try (InputStream packed = new DeflaterInputStream(new ByteArrayInputStream(AdminJson.write(figures)))) {
            return packed.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Empty if they are damaged, which the totals then report as a node that is left out. */
    static Optional<JsonNode> unpack(byte[] packed) {
        try (InputStream plain = new InflaterInputStream(new ByteArrayInputStream(packed))) {
            return Optional.of(AdminJson.read(plain.readNBytes(MAX_BYTES)));
        } catch (IOException damaged) {
            return Optional.empty();
        }
    }

    private static long count(JsonNode route, String name) {
        return route.path("counts").path(name).asLong();
    }
}
