package dev.herdless.policy;

import dev.herdless.http.Fields;
import dev.herdless.http.Reason;

/** What a route makes of a request, before any answer is known. */
public sealed interface Admission {
    /**
     * It may be answered from the cache, under this key or a variant of it.
     *
     * @param fields the request's, less those that a fill leaves out. They select the variant
     */
    record Cacheable(Key key, Fields fields) implements Admission {}

    /**
     * It goes to the origin by itself.
     *
     * @param cause the name of the header or parameter that is the cause; else empty
     */
    record Bypass(Reason reason, String cause) implements Admission {
        public Bypass(Reason reason) {
            this(reason, "");
        }
    }

    /** It carries a query, in its body or as GraphQL in its target, that {@link QueryIdentifier} must identify first. */
    record NeedsBody() implements Admission {}
}
