package dev.herdless.policy;

import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Tags;
import dev.herdless.policy.graphql.Entities;
import dev.herdless.policy.graphql.GraphQlResponse;
import dev.herdless.policy.graphql.Selection;
import dev.herdless.policy.json.FoundTexts;
import dev.herdless.policy.json.JsonPath;
import dev.herdless.policy.json.JsonScan;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.InvalidationRules;
import dev.herdless.policy.route.PathParameter;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Template;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The tags of a response that is to be stored: the origin's, the route's {@code tags}, and its GraphQL entities. */
public final class ResponseTags {
    /**
     * What a whole body says.
     *
     * @param refusal why the response must not be stored; null if it may be
     */
    public record Inspected(@Nullable Reason refusal, Set<String> tags) {
        public static Inspected refusing(Reason reason) {
            return new Inspected(reason, Set.of());
        }
    }

    private ResponseTags() {}

    /** The tags that are known from the head alone. */
    public static List<String> withoutBody(Route route, String target, Fields response) {
        List<String> ofOrigin = Tags.of(response);
        if (route.rules().tags().isEmpty()) {
            return ofOrigin;
        }
        Set<String> tags = new LinkedHashSet<>(ofOrigin);
        for (Map<String, String> parameters : PathParameter.readingsOf(route.path(), target)) {
            for (Template tag : route.rules().tags()) {
                if (tag.jsonPath() == null) {
                    tags.add(expand(tag, parameters, ""));
                }
            }
        }
        return List.copyOf(tags);
    }

    /**
     * Whether the response must go through {@link #inspect} before it is stored: either some tags come from its body, or it is
     * GraphQL, which reports errors in the body of a 200.
     */
    public static boolean needsBody(Route route, Request request) {
        return KeyPolicy.isGraphQl(route, request)
                || !route.rules().readFromResponses().isEmpty();
    }

    /**
     * Too slow for an event loop.
     *
     * @param selection of the request, if it is a GraphQL query; else null
     */
    public static Inspected inspect(
            Route route, String target, @Nullable Selection selection, ResponseHead head, Body body) {
        InvalidationRules rules = route.rules();
        try (JsonScan json = new JsonScan(head, body, route.maxBodyBytes(), rules.readFromResponses())) {
            Set<String> tags = new LinkedHashSet<>();
            if (selection != null) {
                Entities entities = rules.followsEntities() ? new Entities(selection) : null;
                GraphQlResponse response = GraphQlResponse.read(json, entities);
                if (response.hasErrors() || response.isBatch()) {
                    return Inspected.refusing(Reason.GRAPHQL_ERRORS);
                }
                // Another node, or this one after a reload, may follow entities even if this route does not.
                tags.addAll(entities == null ? Set.of(Entities.anyMutationTag(target)) : entities.tagsOfQuery(target));
            }
            tags.addAll(fromValues(route, target, json.finish()));
            return new Inspected(null, tags);
        } catch (IOException unreadable) {
            boolean wantsTags =
                    rules.followsEntities() || !rules.readFromResponses().isEmpty();
            return Inspected.refusing(wantsTags ? Reason.TAGS_UNREADABLE : Reason.GRAPHQL_ERRORS);
        }
    }

    static String expand(Template tag, Map<String, String> parameters, String fromBody) {
        return Tags.fromText(tag.expand(parameters, fromBody, value -> value));
    }

    private static Set<String> fromValues(Route route, String target, Map<JsonPath, Set<String>> values)
            throws IOException {
        FoundTexts tags = new FoundTexts();
        for (Map<String, String> parameters : PathParameter.readingsOf(route.path(), target)) {
            for (Template tag : route.rules().tags()) {
                for (String value : values.getOrDefault(tag.jsonPath(), Set.of())) {
                    tags.add(expand(tag, parameters, value));
                }
            }
        }
        return tags.all();
    }
}
