package dev.herdless.policy;

import dev.herdless.http.Body;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.graphql.Entities;
import dev.herdless.policy.graphql.GraphQlResponse;
import dev.herdless.policy.json.JsonPath;
import dev.herdless.policy.json.JsonScan;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the body of a write's response says about the entries to invalidate.
 *
 * @param values those of each JSONPath in {@code invalidates}. A JSONPath is absent if its values are not known
 * @param entityTags null unless they name all that a GraphQL mutation changed
 * @param ranNothing whether the origin only asked for the document of a persisted query
 */
public record WriteResult(
        Map<JsonPath, Set<String>> values, @Nullable Set<String> entityTags, boolean ranNothing) {
    /** The limit for the body, with and without its content coding. */
    public static final int MAX_BODY_BYTES = 1024 * 1024;

    public static final WriteResult UNREAD = new WriteResult(Map.of(), null, false);

    /** Past this, one wider purge is cheaper than many exact ones. */
    private static final int MAX_VALUES = 1000;

    /** Whether {@link #read} could make the invalidation narrower. */
    public static boolean isWorthReading(
            Routes routes, Route route, Request write, QueryIdentity identity, ResponseHead head) {
        boolean namesChanges = head.status() / 100 == 2
                && (followsEntities(route, identity)
                        || !jsonPaths(routes, write).isEmpty());
        return (namesChanges || identity.hasOnlyHash())
                && head.status() >= 200
                && head.contentLength() <= MAX_BODY_BYTES
                && !StoragePolicy.isEndless(head);
    }

    /** Too slow for an event loop. */
    public static WriteResult read(
            Routes routes, Route route, Request write, QueryIdentity identity, ResponseHead head, Body body) {
        Entities entities =
                followsEntities(route, identity) ? new Entities(((QueryIdentity.Mutation) identity).selection()) : null;
        try (JsonScan json = new JsonScan(head, body, MAX_BODY_BYTES, jsonPaths(routes, write))) {
            GraphQlResponse graphQl =
                    identity instanceof QueryIdentity.Uncertain && route.cachePost() != Route.CachePost.GRAPHQL
                            ? null
                            : GraphQlResponse.read(json, entities);
            Map<JsonPath, Set<String>> values = json.finish();
            if (graphQl != null && identity.hasOnlyHash() && graphQl.asksForDocument()) {
                return new WriteResult(Map.of(), null, true);
            }
            if (head.status() / 100 != 2 || (graphQl != null && graphQl.hasErrors())) {
                return UNREAD;
            }
            // One GraphQL path serves every mutation, so there it is normal that a JSONPath finds nothing.
            values.values().removeIf(found -> found.size() > MAX_VALUES || (found.isEmpty() && graphQl == null));
            Set<String> entityTags = entities == null ? null : entities.tagsOfMutation(write.target());
            return new WriteResult(
                    values, entityTags == null || entityTags.size() > MAX_VALUES ? null : entityTags, false);
        } catch (IOException unreadable) {
            return UNREAD;
        }
    }

    private static boolean followsEntities(Route route, QueryIdentity identity) {
        return route.rules().followsEntities() && identity instanceof QueryIdentity.Mutation;
    }

    private static List<JsonPath> jsonPaths(Routes routes, Request write) {
        List<Route> invalidating = routes.invalidatingFor(write);
        return invalidating.isEmpty()
                ? List.of()
                : invalidating.stream()
                        .flatMap(route -> route.rules().readFromWrites().stream())
                        .toList();
    }
}
