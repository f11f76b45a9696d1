package dev.herdless.policy.key;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.policy.graphql.GraphQlRequest;
import dev.herdless.policy.graphql.Outline;
import dev.herdless.policy.graphql.Outlines;
import dev.herdless.policy.graphql.Selection;
import dev.herdless.policy.route.Route;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives a name to the query that a request carries, so that equal queries share a key. The name is a digest: of the
 * body as it was sent, or for GraphQL of the query's canonical form. Results for recent GraphQL requests are cached,
 * since parsing one takes far longer than a hit. Thread-safe.
 */
public final class QueryIdentifier {
    public static final int MAX_BODY_BYTES = 256 * 1024;

    private static final int MAX_GRAPHQL_BYTES = 4 * 1024 * 1024;
    private static final int MAX_CACHED = 10_000;

    private final Map<Digest, QueryIdentity> cached = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED)
            .executor(Runnable::run)
            .<Digest, QueryIdentity>build()
            .asMap();

    private final Outlines outlines;

    /** For use without a fleet. */
    public QueryIdentifier() {
        this(new Outlines((key, outline) -> {}));
    }

    public QueryIdentifier(Outlines outlines) {
        this.outlines = outlines;
    }

    /** How much of a body is read before it is passed on. A GraphQL query too large to cache is still no write. */
    public static int maxReadBytes(Route route, Request request) {
        boolean mayBeLarge = request.bodyLength() > MAX_BODY_BYTES || request.bodyLength() == Request.UNKNOWN_LENGTH;
        return mayBeLarge && route.cachePost() == Route.CachePost.GRAPHQL && GraphQlRequest.hasJsonBody(request)
                ? MAX_GRAPHQL_BYTES
                : MAX_BODY_BYTES;
    }

    /** The identity if it needs no parsing; null if {@link #identify} has to parse GraphQL to find it. */
    public @Nullable QueryIdentity recall(Route route, Request request, Body body) {
        if (body.size() > MAX_BODY_BYTES) {
            return null;
        }
        Digest asSent = asSent(route, request, body);
        return route.cachePost() == Route.CachePost.GRAPHQL
                ? cached.get(asSent)
                : new QueryIdentity.Query(asSent.toString());
    }

    public QueryIdentity identify(Route route, Request request, Body body) {
        QueryIdentity identity = recall(route, request, body);
        if (identity == null) {
            GraphQlRequest read = GraphQlRequest.read(request, body, body.size() <= MAX_BODY_BYTES);
            identity = read == null
                    ? QueryIdentity.Uncertain.INSTANCE
                    : identify(read, method(request), body.size() > MAX_BODY_BYTES);
            if (identity instanceof QueryIdentity.Query) {
                cached.put(asSent(route, request, body), identity);
            }
        }
        return identity;
    }

    /** What a request that is a {@link QueryIdentity.Query} of GraphQL selects. */
    public Selection selectionOf(Request request, Body body) {
        GraphQlRequest read = GraphQlRequest.read(request, body, false);
        Outline outline = read == null ? null : outlines.find(read.operations().get(0));
        return outline == null ? Selection.UNKNOWN : outline.selection();
    }

    private QueryIdentity identify(GraphQlRequest read, String method, boolean large) {
        Set<Digest> unknown = new HashSet<>();
        List<Outline> found = new ArrayList<>();
        boolean mutates = false;
        for (GraphQlRequest.Operation operation : read.operations()) {
            Outline outline = outlines.find(operation);
            Digest key = Outlines.keyOf(operation);
            if (outline == null && key != null) {
                unknown.add(key);
            } else if (outline == null
                    || !(outline.isQuery(operation.name()) || outline.isMutation(operation.name()))) {
                return QueryIdentity.Uncertain.INSTANCE;
            } else {
                found.add(outline);
                mutates |= outline.isMutation(operation.name());
            }
        }
        if (!unknown.isEmpty()) {
            return new QueryIdentity.UnknownHashes(unknown);
        }
        if (mutates) {
            return new QueryIdentity.Mutation(
                    found.stream()
                            .map(Outline::selection)
                            .reduce(Selection::and)
                            .orElseThrow(),
                    read.operations().stream().anyMatch(operation -> operation.query() == null));
        }
        GraphQlRequest.Operation only = read.operations().get(0);
        if (read.arguments() == null) {
            return new QueryIdentity.UncachedRead(large ? Reason.REQUEST_TOO_LARGE : Reason.NOT_A_QUERY);
        }
        if (only.query() != null && only.hash() != null) {
            // The request registers its document, so the origin has to see it.
            return new QueryIdentity.UncachedRead(Reason.PERSISTED_QUERY);
        }
        // Keys in Redis derive from this text, so it must not change.
        String canonical = "[\"%s\",\"%s\",%s]".formatted(found.get(0).digest(), only.name(), read.arguments());
        return new QueryIdentity.Query(Digest.of(method + " " + canonical).toString());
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
