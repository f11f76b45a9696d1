package dev.herdless.policy;

import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Tags;
import dev.herdless.http.Targets;
import dev.herdless.http.Url;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a write makes void (RFC 9111 §4.4, RFC 9875 §3).
 *
 * @param resources as {@link Keying#resource} names them
 */
public record Invalidation(Set<String> resources, Set<String> tags) {
    /** @param answer null if none came. A strict route must then assume that the write happened */
    public static Invalidation of(Routes routes, Route route, Request write, @Nullable ResponseHead answer) {
        boolean succeeded = answer != null && answer.status() < 400;
        Set<String> resources = new HashSet<>(4);
        if (succeeded || route.isStrict()) {
            resources.addAll(voidedBy(routes, write.target()));
        }
        if (answer == null) {
            return new Invalidation(resources, Set.of());
        }
        for (Header header : succeeded ? List.of(Header.LOCATION, Header.CONTENT_LOCATION) : List.<Header>of()) {
            for (String reference : answer.fields().lines(header)) {
                Url url = Url.resolve(write.target(), reference);
                if (url != null && isSameHost(url.host(), write, route)) {
                    resources.addAll(voidedBy(routes, url.target()));
                }
            }
        }
        return new Invalidation(resources, Tags.invalidatedBy(answer.fields()));
    }

    /** The resources that a target stands for, on whichever host. A route that passes may still have copies from before. */
    public static List<String> resourcesOf(Routes routes, String target) {
        return resourcesOf(routes, target, route -> true);
    }

    /** Writes are too many to tell the fleet of those on routes that do not cache, unless a strict one may again. */
    private static List<String> voidedBy(Routes routes, String target) {
        return resourcesOf(routes, target, route -> route.mode() == Route.Mode.CACHE || route.isStrict());
    }

    private static List<String> resourcesOf(Routes routes, String target, Predicate<Route> counts) {
        String path = Targets.normalPath(target);
        List<String> resources = new ArrayList<>(1);
        for (Route route : routes.matchAnyHost(path)) {
            if (counts.test(route)) {
                resources.add(Keying.resource(route, target, path));
            }
        }
        return resources;
    }

    /** The origin may name itself by the host that the client used, or by the one that it was called by. */
    static boolean isSameHost(String host, Request write, Route route) {
        return host.isEmpty()
                || Url.hostName(host).equals(Url.hostName(write.host()))
                || host.equalsIgnoreCase(write.fields().get(Header.X_FORWARDED_HOST))
                || (route.origin().identity() + " ").contains("://" + host + " ");
    }
}
