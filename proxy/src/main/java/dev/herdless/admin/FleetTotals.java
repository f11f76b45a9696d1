package dev.herdless.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.herdless.insight.Report;
import dev.herdless.insight.advice.Advice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Adds other nodes' figures to one node's statistics. It works on their JSON, so nodes of different releases can be
 * added: numbers are summed, except those that {@link #combine} names.
 */
final class FleetTotals {
    /** From the least worrying to the most. */
    private static final List<String> FINDINGS = List.of("unknown", "shared", "unclear", "per_caller");

    /** The latest points of the history are left out, since the other nodes have yet to share theirs. */
    private static final int UNSHARED_POINTS = (int) (Statistics.SHARE_EVERY_MILLIS / 1000) + 1;

    private final ObjectNode stats;
    private final Map<String, ObjectNode> routes = new HashMap<>();
    private final List<JsonNode> figuresByNode = new ArrayList<>();

    /** @param stats is modified */
    FleetTotals(ObjectNode stats, JsonNode ownFigures) {
        this.stats = stats;
        stats.get("routes").forEach(route -> routes.put(route.get("name").asText(), (ObjectNode) route));
        describeNode(ownFigures, true);
    }

    void add(JsonNode figures, long ageMillis) {
        describeNode(figures, false);
        combine(stats.get("totals"), figures.path("totals"));
        combine(stats.get("cache"), figures.path("cache"));
        for (JsonNode route : figures.path("routes")) {
            ObjectNode own = routes.putIfAbsent(route.path("name").asText(), (ObjectNode) route);
            if (own == null) {
                stats.withArrayProperty("routes").add(route);
            } else {
                combine(own, route);
            }
        }
        String node = figures.path("name").asText();
        figures.path("shadow_warnings").forEach(route -> adviseAgainstCaching(route.asText(), node));
        if (figures.path("has_more_routes").asBoolean()) {
            stats.withArrayProperty("warnings")
                    .add("The routes' figures have only the busiest routes of " + node + ".");
        }
        addHistory(figures.path("history"), (int) Math.round(ageMillis / 1e3));
    }

    ObjectNode finish() {
        ArrayNode history = stats.withArrayProperty("history");
        for (int i = 0; figuresByNode.size() > 1 && i < UNSHARED_POINTS; i++) {
            history.remove(history.size() - 1);
        }
        ArrayNode warnings = stats.withArrayProperty("warnings");
        warnIfDifferent("version", "The nodes run different versions: ");
        warnIfDifferent("config_digest", "The nodes have different configurations: ");
        Set<String> names = new HashSet<>();
        for (JsonNode node : stats.get("nodes")) {
            String name = node.get("name").asText();
            if (node.path("reload_refused").asBoolean() && !node.get("self").asBoolean()) {
                warnings.add(name + " refused its last reload, and keeps its old settings.");
            }
            if (!names.add(name)) {
                warnings.add("Several nodes are named " + name + ". Give each a host name or a port of its own.");
            }
            if (isLeftOut(node)) {
                warnings.add("The figures leave out " + name + ", from which this node has none.");
            }
        }
        return stats;
    }

    static boolean isAgainstCaching(JsonNode advice) {
        return List.of("per_caller", "unclear").contains(advice.path("kind").asText());
    }

    /** Why the fleet's statistics speak against caching a shadow route; empty if they do not. */
    static String shadowWarning(JsonNode stats, String route) {
        return Stream.concat(
                        adviceAgainst(stats, route)
                                .map(advice -> advice.get("message").asText()),
                        stats.get("nodes")
                                .valueStream()
                                .filter(FleetTotals::isLeftOut)
                                .map(node -> "What shadow mode has found on "
                                        + node.get("name").asText() + " is not known here."))
                .findFirst()
                .orElse("");
    }

    private static Stream<JsonNode> adviceAgainst(JsonNode stats, String route) {
        return stats.path("advice")
                .valueStream()
                .filter(advice -> advice.path("route").asText().equals(route) && isAgainstCaching(advice));
    }

    private static boolean isLeftOut(JsonNode node) {
        return !node.has("version") && !node.get("lost").asBoolean();
    }

    /** Replaces this node's advice on the route, unless that warns too. */
    private void adviseAgainstCaching(String route, String node) {
        if (adviceAgainst(stats, route).findAny().isEmpty()) {
            String message = "On " + node
                    + ", a key returned different bodies to different clients. That node's advice names it.";
            stats.withArrayProperty("advice")
                    .removeIf(advice -> advice.path("route").asText().equals(route))
                    .insert(0, AdminJson.tree(new Advice(route, Advice.Kind.PER_CALLER, "", message, "")));
        }
    }

    private void describeNode(JsonNode figures, boolean self) {
        figuresByNode.add(figures);
        stats.get("nodes")
                .valueStream()
                .filter(node -> node.get("self").asBoolean() == self
                        && node.get("live").asBoolean()
                        && node.get("name").equals(figures.path("name"))
                        && !node.has("version"))
                .findFirst()
                .ifPresent(node -> ((ObjectNode) node)
                        .put("version", figures.path("version").asText())
                        .put("config_digest", figures.path("config_digest").asText())
                        .put("reload_refused", figures.path("reload_refused").asBoolean())
                        .put("requests", figures.at("/totals/requests").asLong())
                        .put("from_cache", figures.at("/totals/from_cache").asLong())
                        .put("entries", figures.at("/cache/entries").asLong())
                        .put("bytes", figures.at("/cache/bytes").asLong()));
    }

    /** Lines the histories up by their ends. Another node's may reach further back than this one's. */
    private void addHistory(JsonNode other, int ageSeconds) {
        ArrayNode own = stats.withArrayProperty("history");
        while (!other.isEmpty() && own.size() < Math.min(other.size() + ageSeconds, Report.HISTORY_POINTS)) {
            own.insert(0, AdminJson.tree(Report.Point.NONE));
        }
        for (int i = 0; i < other.size(); i++) {
            combine(own.path(own.size() - ageSeconds - other.size() + i), other.get(i));
        }
    }

    private void warnIfDifferent(String field, String start) {
        Map<String, String> namesByValue = figuresByNode.stream()
                .collect(Collectors.groupingBy(
                        figures -> figures.path(field).asText(),
                        TreeMap::new,
                        Collectors.mapping(figures -> figures.path("name").asText(), Collectors.joining(", "))));
        if (namesByValue.size() > 1) {
            stats.withArrayProperty("warnings")
                    .add(namesByValue.entrySet().stream()
                            .map(group -> group.getKey() + " on " + group.getValue())
                            .collect(Collectors.joining("; ", start, ".")));
        }
    }

    private static void combine(JsonNode into, JsonNode other) {
        if (!(into instanceof ObjectNode own)) {
            return;
        }
        JsonNode before = own.objectNode().setAll(own);
        other.forEachEntry((name, value) -> {
            JsonNode mine = before.path(name);
            if (mine.isMissingNode()) {
                own.set(name, value);
            } else if (name.equals("origin_mean_millis") || name.equals("hit_ratio")) {
                String weight = name.equals("hit_ratio") ? "requests" : "origin_calls";
                double mineWeight = before.path(weight).asDouble();
                double otherWeight = other.path(weight).asDouble();
                own.put(
                        name,
                        (mine.asDouble() * mineWeight + value.asDouble() * otherWeight)
                                / Math.max(1, mineWeight + otherWeight));
            } else if (name.endsWith("_millis")) {
                // Percentiles cannot be added. The highest is an upper bound of the fleet's.
                own.put(name, Math.max(mine.asDouble(), value.asDouble()));
            } else if (name.endsWith("callers")) {
                own.set(name, FINDINGS.indexOf(value.asText()) > FINDINGS.indexOf(mine.asText()) ? value : mine);
            } else if (value.isIntegralNumber()) {
                own.put(name, mine.asLong() + value.asLong());
            } else if (value.isNumber()) {
                own.put(name, mine.asDouble() + value.asDouble());
            } else {
                combine(mine, value);
            }
        });
    }
}
