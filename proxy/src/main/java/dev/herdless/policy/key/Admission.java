package dev.herdless.policy.key;

import dev.herdless.http.Fields;
import dev.herdless.http.Reason;

/** What {@link KeyPolicy} decides for a request, before any response is known. */
public sealed interface Admission {
    /**
     * The request may be served from the cache, under this key or a variant of it.
     *
     * @param fields the request's fields, without those that a fetch for the cache leaves out; the same instance if
     *     it leaves out none. They select the variant
     */
    record Cacheable(Key key, Fields fields) implements Admission {}

    /**
     * The route shares only among verified callers. Its verifier must examine the credential before there can be a key.
     *
     * @param key still without the caller's claims
     * @param fields as in {@link Cacheable}
     * @param credential see {@link VerifiedCredentials#presented}
     */
    record NeedsVerification(Key key, Fields fields, String credential) implements Admission {
        /** Leaves out the credential, which a record would print. */
        @Override
        public String toString() {
            return "NeedsVerification " + key;
        }
    }

    /**
     * The request goes straight to the origin, and its response is not shared.
     *
     * @param cause the name of the header, query parameter or claim that caused this; else empty
     */
    record Bypass(Reason reason, String cause) implements Admission {
        public Bypass(Reason reason) {
            this(reason, "");
        }
    }

    /**
     * The request carries a query, in its body or as GraphQL in its URL. {@link QueryIdentifier} must identify that
     * query before there can be a key.
     */
    record NeedsBody() implements Admission {}
}
