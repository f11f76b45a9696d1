package dev.herdless.policy.route;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import dev.herdless.testing.Fuzzing;
import dev.herdless.testing.Given;

/** A target for {@code scripts/fuzz}: the index finds the route that a search in order finds, and no path leaves its base path. */
public final class RoutingFuzz {
    private static final Routes ROUTES = Given.routes("""
            routes:
              - {path: /a/b, query: {q: 'x*'}}
              - {path: '/a/p{id}.json'}
              - {path: '/a/{id}/c'}
              - {path: '/**/*.css'}
              - {path: '/B/**/{id}'}
              - {path: /a/**}
            """);
    private static final PathMapping MAPPING = new PathMapping("/a", "/v2");

    private RoutingFuzz() {}

    /** Reading the routes has the reader's classes instrumented, which takes too long to count against the first input. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput(new byte[0]);
    }

    public static void fuzzerTestOneInput(byte[] data) {
        String target = "/" + Fuzzing.targetPart(data);
        String path = Targets.normalPath(target);
        Request request = Fuzzing.request("GET", target, new Fields(), 0);

        Route route = ROUTES.match(request);

        assertThat(route)
                .isSameAs(ROUTES.all().stream()
                        .filter(each -> each.path().matches(path)
                                && each.conditions().allowsQuery(target, RouteConditions.QueryReading.AS_SENT))
                        .findFirst()
                        .orElseThrow());
        assertThat(ROUTES.matchAnyRequest(path)).contains(route);
        assertThat(PathParameter.readingsOf(route.path(), target))
                .isNotEmpty()
                .allMatch(values -> values.size() == route.path().parameters().size());
        if (path.startsWith("/a/") && !MAPPING.mayEscape(target)) {
            assertThat(PathReadings.of("/v2" + MAPPING.withoutPrefix(target)))
                    .allMatch(reading -> (reading + "/").startsWith("/v2/"));
        }
    }
}
