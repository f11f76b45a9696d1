package dev.herdless.policy.key;

import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.policy.graphql.Selection;
import java.util.Set;

/** What the operation in a request's body or URL turned out to be. */
public sealed interface QueryIdentity {

    /** Whether the request changes nothing, whatever its method. */
    default boolean isRead() {
        return this instanceof Query || this instanceof UncachedRead;
    }

    /** Whether the request has a hash in place of a document, so that the origin may respond by asking for the document. */
    default boolean hasOnlyHash() {
        return this instanceof UnknownHashes || (this instanceof Mutation mutation && mutation.persisted());
    }

    /** @param name equal for requests with the same query, and never empty */
    record Query(String name) implements QueryIdentity {}

    record UncachedRead(Reason reason) implements QueryIdentity {}

    /** A GraphQL mutation, or a batch that has one. */
    record Mutation(Selection selection, boolean persisted) implements QueryIdentity {}

    /** Persisted queries that this node does not know, and that may be mutations. */
    record UnknownHashes(Set<Digest> keys) implements QueryIdentity {}

    /** The request may be a write, or cannot be read with certainty. */
    enum Uncertain implements QueryIdentity {
        INSTANCE
    }
}
