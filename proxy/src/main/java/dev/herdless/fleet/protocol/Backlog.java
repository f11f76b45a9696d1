package dev.herdless.fleet.protocol;

import static java.util.stream.Collectors.toSet;

import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Purge;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The purges and overrides that this node has applied and not yet been able to send. */
final class Backlog {
    /** Counts URLs, prefixes and tags. Broad purges may use twice this, so that a flood of writes leaves them room. */
    static final int MAX_ITEMS = 20_000;

    private record Dated(Notice.Overridden notice, long madeMillis) {}

    private final Set<Purge> purges = new HashSet<>();
    private final Map<String, Dated> overrides = new HashMap<>();
    private final FleetLoop loop;
    private int items;

    Backlog(FleetLoop loop) {
        this.loop = loop;
    }

    /** False if there is no room for it. */
    boolean add(Purge purge) {
        int size = purge.resources().size()
                + purge.prefixes().size()
                + purge.tags().size();
        if (items + size > (purge.isBroad() ? 2 * MAX_ITEMS : MAX_ITEMS)) {
            return purges.contains(purge);
        }
        if (purges.add(purge)) {
            items += size;
        }
        return true;
    }

    void add(RouteOverride override) {
        overrides.put(override.route(), new Dated(new Notice.Overridden(override), loop.millis()));
    }

    void forgetOverride(String route) {
        overrides.remove(route);
    }

    /** Removes all purges, and returns them merged into at most one hard and one soft purge. */
    List<Purge> takePurges() {
        List<Purge> merged = Stream.of(merge(false), merge(true))
                .filter(purge -> !purge.isEmpty())
                .toList();
        purges.clear();
        items = 0;
        return merged;
    }

    /** Removes all overrides, and returns each with the time that it has left. */
    List<RouteOverride> takeOverrides() {
        List<RouteOverride> left = overrides.values().stream()
                .map(dated -> dated.notice().after(loop.millis() - dated.madeMillis()))
                .toList();
        overrides.clear();
        return left;
    }

    private Purge merge(boolean soft) {
        List<Purge> alike =
                purges.stream().filter(purge -> purge.soft() == soft).toList();
        return new Purge(
                union(alike, Purge::resources),
                union(alike, Purge::prefixes),
                union(alike, Purge::tags),
                alike.stream().anyMatch(Purge::all),
                soft);
    }

    private static <T> Set<T> union(List<Purge> purges, Function<Purge, Set<T>> part) {
        return purges.stream().flatMap(purge -> part.apply(purge).stream()).collect(toSet());
    }
}
