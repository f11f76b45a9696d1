package dev.herdless.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Request;
import dev.herdless.http.Tags;
import dev.herdless.http.Targets;
import dev.herdless.policy.json.JsonPath;
import dev.herdless.policy.route.PathParameter;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.policy.route.Template;
import java.net.URLEncoder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the {@code invalidates} rules name for one write. If a value from the body is not known, the rule is widened
 * to every path or tag that starts with the text before its first placeholder.
 *
 * @param paths each stands for itself with every query
 * @param prefixes each stands for every URL that starts with it
 */
public record RuleTargets(Set<String> paths, Set<String> prefixes, Set<String> tags) {
    private static final RuleTargets NONE = new RuleTargets(Set.of(), Set.of(), Set.of());
    private static final String AND_BELOW = "/**";

    /** In a path these would not be text, but would move to another path. */
    private static final Set<String> NOT_SEGMENTS = Set.of("", ".", "..");

    /** @param values see {@link WriteResult#values} */
    public static RuleTargets of(Routes routes, Request write, Map<JsonPath, Set<String>> values) {
        List<Route> invalidating = routes.invalidatingFor(write);
        if (invalidating.isEmpty()) {
            return NONE;
        }
        RuleTargets targets = new RuleTargets(new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashSet<>());
        for (Route route : invalidating) {
            for (Map<String, String> parameters : PathParameter.readingsOf(route.path(), write.target())) {
                route.rules()
                        .invalidatedPaths()
                        .forEach(path -> targets.addPaths(path, parameters, valuesFor(path, values)));
                route.rules()
                        .invalidatedTags()
                        .forEach(tag -> targets.addTags(tag, parameters, valuesFor(tag, values)));
            }
        }
        return targets;
    }

    /** Null if they are not known. A template without a JSONPath is expanded once, with a value that it does not use. */
    private static @Nullable Set<String> valuesFor(Template template, Map<JsonPath, Set<String>> values) {
        return template.jsonPath() == null ? Set.of("unused") : values.get(template.jsonPath());
    }

    private void addTags(Template tag, Map<String, String> parameters, @Nullable Set<String> values) {
        if (values == null) {
            tags.add(Tags.STARTING_WITH + tag.start());
        } else {
            values.forEach(value -> tags.add(ResponseTags.expand(tag, parameters, value)));
        }
    }

    private void addPaths(Template template, Map<String, String> parameters, @Nullable Set<String> values) {
        if (values == null) {
            prefixes.add(Targets.escape(template.start()));
            return;
        }
        for (String value : values) {
            if (NOT_SEGMENTS.contains(value)
                    || template.parameters().stream().map(parameters::get).anyMatch(NOT_SEGMENTS::contains)) {
                continue;
            }
            String path = Targets.escape(template.expand(parameters, value, RuleTargets::escaped));
            if (path.endsWith(AND_BELOW)) {
                path = path.substring(0, path.length() - AND_BELOW.length()) + "/";
                prefixes.add(path);
            }
            paths.add(path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path);
        }
    }

    /** A value as it is written into a path. */
    public static String escaped(String value) {
        return URLEncoder.encode(value, UTF_8).replace("+", "%20").replace("*", "%2A");
    }
}
