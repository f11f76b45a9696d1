package dev.herdless.cache.fill;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.MemoryStore;
import dev.herdless.store.StoreItem;
import dev.herdless.store.VaryIndex;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds an entry that was fetched with fewer {@link Preferences} than a request has, and that serves it all the same. */
public final class GeneralEntries {
    private GeneralEntries() {}

    /** The usable entry whose preferences are closest to those of the request. */
    public static @Nullable CacheEntry inMemory(
            MemoryStore memory, Route route, Key own, Fields request, String peer, Predicate<CacheEntry> isUsable) {
        for (Preferences general : own.preferences().moreGeneral()) {
            Key key = own.base().with(general);
            StoreItem item = memory.peek(key);
            if (item instanceof VaryIndex variants) {
                item = memory.peek(key.varying(variants.vary(), request, peer));
            }
            if (item instanceof CacheEntry entry && suits(entry.envelope(), route, own) && isUsable.test(entry)) {
                return entry;
            }
        }
        return null;
    }

    /** Those with the closest preferences first. They may be stale, or purged. The caller must release their bodies. */
    static CompletionStage<List<Envelope>> inFleet(Fleet fleet, Digest resource, FillRequest fill) {
        Key own = fill.key();
        CompletionStage<List<Envelope>> all = completedFuture(List.of());
        for (Preferences general : own.preferences().moreGeneral()) {
            all = all.thenCombine(
                    findVariant(fleet, resource, own.base().with(general), fill.request()),
                    (closer, found) -> Stream.concat(
                                    closer.stream(),
                                    keepIf(found, envelope -> suits(envelope, fill.route(), own)).stream())
                            .toList());
        }
        return all;
    }

    /** The fleet's envelope for the variant of this key that the request selects. The caller must release its body. */
    static CompletionStage<Optional<Envelope>> findVariant(Fleet fleet, Digest resource, Key base, Request request) {
        return fleet.find(resource, base)
                .thenCompose(claim -> claim.orElse(null) instanceof Claim.Varies varies
                        ? fleet.find(resource, base.varying(varies.vary(), request.fields(), request.peer()))
                        : completedFuture(claim))
                .thenApply(claim -> claim.orElse(null) instanceof Claim.Found found
                        ? Optional.of(found.envelope())
                        : Optional.empty());
    }

    /** Filters an envelope from the fleet, and releases its body if it is dropped. */
    static Optional<Envelope> keepIf(Optional<Envelope> found, Predicate<Envelope> isWanted) {
        if (found.isEmpty() || isWanted.test(found.get())) {
            return found;
        }
        found.get().body().release();
        return Optional.empty();
    }

    private static boolean suits(Envelope envelope, Route route, Key own) {
        return envelope.provenance().isValidFor(route)
                && own.preferences().areMetBy(envelope.key().preferences(), envelope.provenance(), envelope.head());
    }
}
