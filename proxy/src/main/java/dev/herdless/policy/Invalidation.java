package dev.herdless.policy;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Tags;
import dev.herdless.http.Targets;
import dev.herdless.http.Url;
import dev.herdless.policy.key.Format1Keys;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.PublicAddress;
import dev.herdless.policy.key.Resources;
import dev.herdless.policy.route.PathReadings;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import io.netty.handler.codec.http.HttpMethod;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What a write invalidates (RFC 9111 §4.4, RFC 9875 §3). A write invalidates even on a route that caches nothing,
 * because another node may have other settings, and this node may be reloaded with earlier ones.
 *
 * @param resources as {@link Resources} names them
 * @param prefixes each stands for every resource whose name starts with it
 */
public record Invalidation(Set<String> resources, Set<String> prefixes, Set<String> tags) {
    private static final long LOCATIONS = Header.mask(Header.LOCATION, Header.CONTENT_LOCATION);
    private static final Invalidation NONE = new Invalidation(Set.of(), Set.of(), Set.of());

    /** @param isQuery whether its body was identified as a query, which only reads */
    public static boolean isWrite(Route route, Request request, boolean isQuery) {
        if (request.fields().has(FieldKind.METHOD_OVERRIDE)) {
            return true;
        }
        boolean postedRead =
                route.cachePost() == Route.CachePost.BODY && request.method().equals(HttpMethod.POST);
        return !request.isSafe() && !isQuery && !postedRead;
    }

    /** Whether the write's route is strict, or the one that serves reads of its URL. */
    public static boolean isStrict(Routes routes, Route route, Request write) {
        return route.isStrict() || routes.matchRead(route, write).isStrict();
    }

    /**
     * For a write that got a response. A 502 or 504 comes from a gateway that does not know whether the write happened,
     * so it invalidates too. Rules and entities are meant for long lifetimes, so for them a 500 counts as well.
     */
    public static Invalidation of(
            Routes routes, Route route, Request write, ResponseHead response, WriteResult result) {
        if (result.ranNothing()) {
            return NONE;
        }
        boolean succeeded = response.status() < 400;
        boolean mayHaveHappened = succeeded || response.status() == 502 || response.status() == 504;
        boolean rulesApply = mayHaveHappened || response.status() == 500;
        Set<String> entityTags = result.entityTags();
        Set<String> resources = entityTags != null
                ? new HashSet<>()
                : ownResources(routes, route, write, route.rules().followsEntities() ? rulesApply : mayHaveHappened);
        boolean namesOthers = succeeded && response.fields().hasAny(LOCATIONS);
        for (Header header : namesOthers ? List.of(Header.LOCATION, Header.CONTENT_LOCATION) : List.<Header>of()) {
            for (String reference : response.fields().lines(header)) {
                Url url = Url.resolve(write.target(), reference);
                if (url != null && isSameHost(url.host(), write, route)) {
                    resources.addAll(resourcesOf(routes, url.target()));
                }
            }
        }
        Set<String> tags = Tags.invalidatedBy(response.fields());
        Invalidation own = new Invalidation(resources, Set.of(), entityTags == null ? tags : union(tags, entityTags));
        return rulesApply ? own.and(RuleTargets.of(routes, write, result.values())) : own;
    }

    /** For a write that got no response. A strict route always assumes that the write happened. */
    public static Invalidation withoutResponse(Routes routes, Route route, Request write, boolean mayHaveHappened) {
        Invalidation own = new Invalidation(ownResources(routes, route, write, mayHaveHappened), Set.of(), Set.of());
        return mayHaveHappened ? own.and(RuleTargets.of(routes, write, Map.of())) : own;
    }

    private Invalidation and(RuleTargets named) {
        if (named.paths().isEmpty()
                && named.prefixes().isEmpty()
                && named.tags().isEmpty()) {
            return this;
        }
        Invalidation all =
                new Invalidation(new HashSet<>(resources), new HashSet<>(prefixes), union(tags, named.tags()));
        named.prefixes().forEach(prefix -> all.prefixes.add(Resources.path(prefix)));
        for (String path : named.paths()) {
            // Routes match a path with and without a final slash, and so do most origins.
            for (String resource : List.of(Resources.path(path), Resources.path(path + "/"))) {
                all.resources.add(resource);
                all.prefixes.add(resource + "?");
            }
        }
        return all;
    }

    private static Set<String> union(Set<String> some, Set<String> others) {
        Set<String> both = new HashSet<>(some);
        both.addAll(others);
        return both;
    }

    private static Set<String> ownResources(Routes routes, Route route, Request write, boolean mayHaveHappened) {
        if (!mayHaveHappened && !isStrict(routes, route, write)) {
            return new HashSet<>();
        }
        Set<String> resources = resourcesOf(routes, write.target());
        if (route.cachePost() == Route.CachePost.GRAPHQL) {
            String path = Resources.path(write.target());
            resources.add(path.endsWith("/") ? path.substring(0, path.length() - 1) : path + "/");
        }
        if (routes.isAmbiguous(route, write)) {
            // The origin may have read the path as one that belongs to another route.
            for (String path : PathReadings.of(write.target())) {
                resources.add(Resources.path(path));
                resources.add(Resources.path(path.toLowerCase(Locale.ROOT)));
            }
        }
        return resources;
    }

    /** The resources under which any node may hold entries for a target, on whichever host. */
    public static Set<String> resourcesOf(Routes routes, String target) {
        Set<String> resources = new HashSet<>(Resources.withShorter(target));
        String path = Targets.normalPath(target);
        if (path.equals(target)) {
            // Routes differ only in what they do with a query.
            resources.add(path);
            return resources;
        }
        for (Route route : routes.matchAnyRequest(path)) {
            String keyed = KeyPolicy.keyedTarget(route.sharing(), target);
            if (!keyed.equals(target)) {
                resources.add(Resources.of(keyed));
            }
            resources.add(Format1Keys.resource(route, target));
        }
        return resources;
    }

    /** The origin may name itself by the host that the client used, or by the address of one of its servers. */
    static boolean isSameHost(String host, Request write, Route route) {
        return host.isEmpty()
                || Url.hostName(host).equals(Url.hostName(write.host()))
                || Url.hostName(host)
                        .equals(Url.hostName(PublicAddress.of(write).authority()))
                || host.equalsIgnoreCase(write.fields().get(Header.X_FORWARDED_HOST))
                || route.origin().servers().stream()
                        .anyMatch(server -> server.authority().equals(host));
    }
}
