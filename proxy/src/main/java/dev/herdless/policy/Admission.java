package dev.herdless.policy;

import dev.herdless.http.FieldName;
import dev.herdless.http.Reason;
import org.jspecify.annotations.Nullable;

/** What a route makes of a request, before any answer is known. */
public sealed interface Admission {
    /** It may be answered from the cache, under this key or a variant of it. */
    record Cacheable(Key key) implements Admission {}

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

    /** Its body is part of its key, and must be read first. */
    record NeedsBody() implements Admission {}
}
