package dev.herdless.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Fleet;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Request;
import dev.herdless.policy.graphql.Outlines;
import dev.herdless.policy.key.QueryIdentifier;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Workers;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Identifies a request's query off the event loops, and asks the fleet for the persisted queries that this node does not know. */
record QueryLookup(QueryIdentifier queries, Outlines outlines, Fleet fleet, Executor workers) {
    /** Never fails. It is complete already for a recent query. */
    CompletableFuture<QueryIdentity> identify(Route route, Request request, Body body) {
        QueryIdentity known = queries.recall(route, request, body);
        if (known != null) {
            return completedFuture(known);
        }
        Supplier<CompletableFuture<QueryIdentity>> parse =
                () -> Workers.supply(() -> queries.identify(route, request, body), workers);
        return parse.get()
                .thenCompose(identity -> identity instanceof QueryIdentity.UnknownHashes unknown
                        ? learn(unknown.keys()).thenCompose(all -> all ? parse.get() : completedFuture(identity))
                        : completedFuture(identity))
                .exceptionally(overloaded -> QueryIdentity.Uncertain.INSTANCE);
    }

    /** Completes with whether the fleet knew them all. */
    private CompletableFuture<Boolean> learn(Set<Digest> keys) {
        CompletableFuture<Boolean> all = completedFuture(true);
        for (Digest key : keys) {
            all = all.thenCombine(fleet.findOutline(key), (others, shared) -> outlines.learn(key, shared) && others);
        }
        return all;
    }
}
