package dev.herdless.policy.route;

import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.HeaderRules;
import dev.herdless.http.Request;

/**
 * What a route changes in requests and responses.
 *
 * @param ownRequestHeaders the route's rules alone
 * @param ownResponseHeaders the route's rules alone
 * @param requestHeaders the origin's rules followed by the route's
 * @param responseHeaders the origin's rules followed by the route's
 */
public record Rewriting(
        HeaderRules ownRequestHeaders,
        HeaderRules ownResponseHeaders,
        HeaderRules requestHeaders,
        HeaderRules responseHeaders,
        PathMapping paths) {
    /** Shared by all routes that change nothing, so that a request can tell with one comparison. */
    private static final Rewriting NONE = new Rewriting(
            HeaderRules.NONE, HeaderRules.NONE, HeaderRules.NONE, HeaderRules.NONE, new PathMapping("", ""));

    public static Rewriting of(Route.OriginInfo origin, HeaderRules request, HeaderRules response, String stripPrefix) {
        Rewriting rewriting = new Rewriting(
                request,
                response,
                origin.requestHeaders().then(request),
                origin.responseHeaders().then(response),
                new PathMapping(stripPrefix, origin.basePath()));
        return rewriting.equals(NONE) ? NONE : rewriting;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean isEmpty() {
        return this == NONE;
    }

    /**
     * The request as the cache sees it: without the client's headers that a rule removes or replaces. What the rules set
     * is the same for all clients, so it is added only on the way to the origin. Forwarding headers also stay until then,
     * since they tell which address the client used. {@code Accept-Encoding} stays because the cache compresses by it.
     */
    public Request forCache(Request request) {
        Fields fields = request.fields();
        for (int i = 0; i < fields.size() && !requestHeaders.isEmpty(); i++) {
            if (isHiddenFromCache(fields.name(i))) {
                return request.with(request.target(), fields.copy().removeIf(this::isHiddenFromCache));
            }
        }
        return request;
    }

    private boolean isHiddenFromCache(FieldName name) {
        return name.kind() != FieldKind.FORWARDING && !name.is(Header.ACCEPT_ENCODING) && requestHeaders.removes(name);
    }
}
