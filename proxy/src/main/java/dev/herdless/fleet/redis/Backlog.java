package dev.herdless.fleet.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.toSet;

import dev.herdless.policy.RouteOverride;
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
    /** URLs, prefixes and tags. Broad purges have as much room again, so that a flood of writes leaves them some. */
    static final int MAX_ITEMS = 20_000;

    private record Dated(Notice.Overridden notice, long madeNanos) {}

    private final Set<Purge> purges = new HashSet<>();
    private final Map<String, Dated> overrides = new HashMap<>();
    private int items;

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
        overrides.put(override.route(), new Dated(new Notice.Overridden(override), System.nanoTime()));
    }

    void forgetOverride(String route) {
        overrides.remove(route);
    }

    /** Empties it of purges, and gives them as at most one hard and one soft. */
    List<Purge> takePurges() {
        List<Purge> merged = Stream.of(merge(false), merge(true))
                .filter(purge -> !purge.isEmpty())
                .toList();
        purges.clear();
        items = 0;
        return merged;
    }

    /** Empties it of overrides, and gives what is left of each. */
    List<RouteOverride> takeOverrides() {
        List<RouteOverride> left = overrides.values().stream()
                .map(dated -> dated.notice().after(NANOSECONDS.toMillis(System.nanoTime() - dated.madeNanos())))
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
