package dev.herdless.policy.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.config.Settings;
import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.policy.route.Route;
import io.netty.handler.codec.http.HttpMethod;
import org.junit.jupiter.api.Test;

class RememberedQueriesTest {
    @Test
    void aRepeatedGraphQlRequestIsIdentifiedWithoutParsing() {
        Route route = Settings.parse("origin: http://app\ndefaults: {cache_post: graphql}")
                .routes()
                .match("app", "/", conditions -> true);
        Body body = Body.of("{\"query\": \"{ me }\"}".getBytes(UTF_8));
        Fields fields = new Fields().add(Header.CONTENT_TYPE, "application/json");
        Request post = new Request(HttpMethod.POST, "/", fields, "app", false, "1.1", "127.0.0.1", body.size());
        QueryIdentifier queries = new QueryIdentifier();
        assertThat(queries.recall(route, post, body)).isNull();

        QueryIdentity parsed = queries.identify(route, post, body);

        assertThat(parsed).isInstanceOf(QueryIdentity.Query.class);
        assertThat(queries.recall(route, post, body)).isSameAs(parsed);
    }
}
