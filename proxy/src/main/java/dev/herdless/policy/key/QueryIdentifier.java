package dev.herdless.policy.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.policy.route.Route;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives a name to the query that a request carries, so that equal queries share a key. The name is a digest: of the
 * body as it was sent, or for GraphQL of the query's canonical form. Results for recent GraphQL requests are cached,
 * since parsing one takes far longer than a hit. Thread-safe.
 */
public final class QueryIdentifier {
    public static final int MAX_BODY_BYTES = 256 * 1024;

    private static final int MAX_CACHED = 10_000;

    private final Map<Digest, Identity> cached = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED)
            .executor(Runnable::run)
            .<Digest, Identity>build()
            .asMap();

    public sealed interface Identity {
        /** @param name equal for requests with the same query, and never empty */
        record Query(String name) implements Identity {}

        /** The request may be a write, or cannot be read with certainty. */
        record Uncertain() implements Identity {}
    }

    /** The identity if it needs no parsing; null if {@link #identify} has to parse GraphQL to find it. */
    public @Nullable Identity recall(Route route, Request request, Body body) {
        Digest asSent = asSent(route, request, body);
        return route.cachePost() == Route.CachePost.GRAPHQL
                ? cached.get(asSent)
                : new Identity.Query(asSent.toString());
    }

    public Identity identify(Route route, Request request, Body body) {
        Identity identity = recall(route, request, body);
        if (identity == null) {
            String canonical = GraphQl.canonicalQuery(request, body);
            identity = canonical == null
                    ? new Identity.Uncertain()
                    : new Identity.Query(
                            Digest.of(method(request) + " " + canonical).toString());
            cached.put(asSent(route, request, body), identity);
        }
        return identity;
    }

    private static Digest asSent(Route route, Request request, Body body) {
        Fields fields = request.fields();
        String inTarget = route.cachePost() == Route.CachePost.GRAPHQL ? Syntax.after(request.target(), '?') : "";
        byte[] metadata = String.join(
                        "\n",
                        method(request),
                        inTarget,
                        fields.get(Header.CONTENT_TYPE),
                        fields.get(Header.CONTENT_ENCODING),
                        fields.get(Header.CONTENT_LANGUAGE),
                        "")
                .getBytes(ISO_8859_1);
        byte[] all = Arrays.copyOf(metadata, metadata.length + body.size());
        body.copyTo(Unpooled.wrappedBuffer(all).writerIndex(metadata.length), 0, body.size());
        return Digest.of(all);
    }

    private static String method(Request request) {
        return request.isHead() ? "GET" : request.method().name();
    }
}
