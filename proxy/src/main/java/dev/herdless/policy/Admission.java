package dev.herdless.policy;

import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import org.jspecify.annotations.Nullable;

/** What a route makes of a request, before any answer is known. */
public sealed interface Admission {
    /**
     * It may be answered from the cache, under this key or a variant of it.
     *
     * @param fields the request's, less its ignored cookies: they select the variant, and a fill sends them
     */
    record Cacheable(Key key, Fields fields) implements Admission {}

    /**
     * It goes to the origin by itself.
     *
     * @param field the one that is the cause, if there is one
     */
    record Bypass(Reason reason, @Nullable FieldName field) implements Admission {
        public Bypass(Reason reason) {
            this(reason, null);
        }
    }

    /** It carries a query, in its body or as GraphQL in its target, that {@link Queries} must identify first. */
    record NeedsBody() implements Admission {}
}
