package dev.herdless.insight;

import dev.herdless.cache.Cache;
import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import dev.herdless.http.Url;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyedFields;
import dev.herdless.policy.key.Resources;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.EntryScan;
import dev.herdless.store.Envelope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A page of this node's entries. The component names are the JSON field names of {@code /entries}.
 *
 * @param next what to give as {@code after} for the next page; null if there is none
 */
public record EntryList(
        List<Row> entries, boolean more, @Nullable String next) {
    private static final int MAX_TAGS = 32;
    private static final int MAX_HEADERS = 16;
    private static final int MAX_HEADER_NAME_LENGTH = 64;

    /**
     * @param id names its URL in a purge
     * @param exact false if {@code url} was cut or redacted
     * @param age in seconds, as is {@code ttl}, which is negative once it is stale and null if it is pinned
     * @param tags the first few
     * @param variesBy the request headers that keep it apart from other entries of its URL. Their values may be credentials,
     *     and are never shown
     */
    public record Row(
            String id,
            String url,
            boolean exact,
            String route,
            int status,
            int bytes,
            long age,
            @Nullable Long ttl,
            List<String> tags,
            List<String> variesBy) {}

    /** Each text is empty for any. The prefix is a path or a whole URL. */
    public record Query(String prefix, String tag, String route, int limit, EntryScan.Cursor after) {}

    /** @throws IllegalArgumentException if the prefix or the route is not valid */
    public static EntryList of(Cache cache, Insight insight, Query query) {
        Routes routes = cache.routes();
        if (!query.route.isEmpty()
                && routes.all().stream().noneMatch(route -> route.name().equals(query.route))) {
            throw new IllegalArgumentException("no route is named \"" + query.route + "\"");
        }
        Url prefix = Url.parse(query.prefix.isEmpty() ? "/" : query.prefix);
        String start = Resources.of(prefix.target());
        long nowMillis = insight.clock().millis();
        List<Row> rows = new ArrayList<>();
        EntryScan.Cursor next = cache.entries()
                .scan(
                        query.after,
                        (host, resource, tags) -> resource.startsWith(start)
                                && (prefix.host().isEmpty() || prefix.host().equals(host))
                                && (query.tag.isEmpty() || tags.contains(query.tag))
                                && (query.route.isEmpty() || mayServe(routes, query.route, resource)),
                        entry -> {
                            Route route = routeOf(routes, entry);
                            if (route == null || !(query.route.isEmpty() || query.route.equals(route.name()))) {
                                return true;
                            }
                            return rows.size() < query.limit && rows.add(row(route, entry, nowMillis));
                        });
        rows.sort(Comparator.comparing(Row::url));
        return new EntryList(rows, next != null, next == null ? null : next.toString());
    }

    /**
     * Spares unpacking the entries of other routes. A resource has its escapes decoded. That changes no entry's route, because
     * a request bypasses the cache if it would. A resource that still has an escape is only partly decoded, and is let through.
     */
    private static boolean mayServe(Routes routes, String routeName, String resource) {
        String path = Syntax.before(resource, '?');
        if (path.contains("%")) {
            return true;
        }
        for (Route route : routes.matchAnyRequest(path)) {
            if (route.name().equals(routeName)) {
                return true;
            }
        }
        return false;
    }

    /** Null if the settings have changed so that no request would get the entry. */
    private static @Nullable Route routeOf(Routes routes, CacheEntry entry) {
        Key key = entry.envelope().key();
        return routes.matchAnyRequest(Targets.normalPath(key.target())).stream()
                .filter(route -> route.fingerprint() == key.fingerprint()
                        && route.mode() == Route.Mode.CACHE
                        && entry.envelope().provenance().isValidFor(route))
                // Behind a proxy, the route may have been chosen by another host than the key's.
                .max(Comparator.comparing(route -> route.servesHost(key.host())))
                .orElse(null);
    }

    private static Row row(Route route, CacheEntry entry, long nowMillis) {
        Envelope envelope = entry.envelope();
        Key key = envelope.key();
        Freshness freshness = ServingPolicy.underCurrentTtl(route, entry.status(), entry.freshness());
        String url = Display.url(key.targetWithQuery());
        return new Row(
                key.resourceDigest().toString(),
                Display.baseUrl(key) + url,
                Display.isExact(url),
                route.name(),
                entry.status(),
                envelope.body().size(),
                freshness.ageSeconds(nowMillis),
                freshness.isPinned() ? null : freshness.ttlSeconds(nowMillis),
                envelope.tags().stream().limit(MAX_TAGS).toList(),
                variesBy(key));
    }

    private static List<String> variesBy(Key key) {
        return Stream.concat(key.vary().names().stream(), KeyedFields.in(key).stream())
                .distinct()
                .limit(MAX_HEADERS)
                .map(name -> Display.truncate(name, MAX_HEADER_NAME_LENGTH))
                .toList();
    }
}
