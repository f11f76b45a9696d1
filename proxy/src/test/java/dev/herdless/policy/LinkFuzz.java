package dev.herdless.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Syntax;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.Routes;
import dev.herdless.testing.Fuzzing;
import dev.herdless.testing.Given;
import java.util.List;

/** A target for {@code scripts/fuzz}: mapping a URL back changes only its start, and is the same in every header. */
public final class LinkFuzz {
    private static final Routes ROUTES = Given.routes("""
            routes:
              - {path: /weather/**, origin: 'https://api.test/v2', strip_prefix: /weather}
              - {path: /**, origin: 'https://api.test/v2'}
            """);

    private LinkFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String url = Fuzzing.headerValue(data);
        for (Route route : ROUTES.all().subList(0, 2)) {
            String location = mapped(route, "Location", url);
            if (!location.equals(url)) {
                // A path must stay a path: two slashes at the start would send the client to another host.
                assertThat(location)
                        .matches(url.startsWith("/v2") ? "(?s)/(?![/\\\\]).*" : "(?is)(https?:)?//shop\\.test[:/].*");
                assertThat(Syntax.after(location, '?')).isEqualTo(Syntax.after(url, '?'));
            }
            if (!url.contains("<") && !url.contains(">")) {
                assertThat(mapped(route, "Link", "<" + url + ">; title=\"</v2>\""))
                        .isEqualTo("<" + location + ">; title=\"</v2>\"");
            }
            if (!url.contains("'")) {
                assertThat(mapped(route, "Refresh", "0; url='" + url + "'")).isEqualTo("0; url='" + location + "'");
            }
            if (!url.contains("/v2")) {
                assertThat(List.of(location, mapped(route, "Link", url), mapped(route, "Refresh", url)))
                        .containsOnly(url);
            }
        }
    }

    private static String mapped(Route route, String name, String value) {
        Fields response = new Fields().add(name, value);
        LinkMapping.toClient(route, Fuzzing.request("GET", "/weather/a", new Fields(), 0), response);
        return response.value(0);
    }
}
