package dev.herdless.store;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Digest;
import dev.herdless.http.EncodedHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An envelope in this node's memory, with the state that only this node has: the effect of purges on its freshness, its
 * failed refreshes, and its body in other content codings.
 *
 * <p>Event loops read it without a lock. Changes are rare, and those that depend on the old value are synchronized.
 */
public final class CacheEntry extends StoreItem {
    /** An estimate of the objects that wrap a head and a body, and of their slots in the store's maps. */
    private static final int OVERHEAD_BYTES = 500;

    private static final int TAG_OVERHEAD_BYTES = 50;

    /**
     * The refreshes of an entry that have failed in a row.
     *
     * @param untilMillis no refresh starts before this time
     * @param status of the last failed refresh; 0 if the failure was not the origin's
     */
    public record RefreshFailure(int failures, long untilMillis, int status) {}

    private final Envelope envelope;
    private volatile Freshness freshness;
    private volatile long reviewedPosition;
    private volatile @Nullable RefreshFailure refreshFailure;
    private volatile Map<Coding, CompletableFuture<Optional<RecodedBody>>> recodedBodies = Map.of();
    /** Updated without synchronization. A lost update is harmless, since it only has to show the entry is popular. */
    private int hits;

    /** The recoded bodies that the budget knows to be stored. Guarded by the store's lock. */
    private List<Body> storedRecodings = List.of();

    public CacheEntry(Envelope envelope, Digest resource) {
        super(resource);
        this.envelope = envelope;
        this.freshness = envelope.freshness();
        this.reviewedPosition = envelope.position();
    }

    public Envelope envelope() {
        return envelope;
    }

    /** The envelope's freshness, less what soft purges or a gap in the purge log have taken from it. */
    public Freshness freshness() {
        return freshness;
    }

    public @Nullable RefreshFailure refreshFailure() {
        return refreshFailure;
    }

    /** Whether a refresh failed so recently that the next one must wait. */
    public boolean isBackingOff(long nowMillis) {
        RefreshFailure last = refreshFailure;
        return last != null && nowMillis < last.untilMillis;
    }

    public void recordRefreshFailure(RefreshFailure next) {
        refreshFailure = next;
    }

    /** The body in other codings, finished or in progress. A result is empty if the recoding failed. */
    public Map<Coding, CompletableFuture<Optional<RecodedBody>>> recodedBodies() {
        return recodedBodies;
    }

    /** Returns the future that is in effect for this coding: the existing one if there is one, else the given one. */
    public synchronized CompletableFuture<Optional<RecodedBody>> putRecodedBodyIfAbsent(
            Coding coding, CompletableFuture<Optional<RecodedBody>> recoded) {
        Map<Coding, CompletableFuture<Optional<RecodedBody>>> updated = new EnumMap<>(Coding.class);
        updated.putAll(recodedBodies);
        var earlier = updated.putIfAbsent(coding, recoded);
        recodedBodies = updated;
        return earlier == null ? recoded : earlier;
    }

    /** Tells the budget that the store counts this entry's bodies, so that their readers cost nothing. */
    void beginStoring(BufferBudget budget) {
        budget.beginStoring(List.of(envelope.body()));
        beginStoringRecoded(budget);
    }

    void beginStoringRecoded(BufferBudget budget) {
        if (!recodedBodies.isEmpty()) {
            List<Body> before = storedRecodings;
            storedRecodings = recodedBodies.values().stream()
                    .flatMap(recoded -> recoded.getNow(Optional.empty()).stream())
                    .map(RecodedBody::body)
                    .toList();
            budget.beginStoring(storedRecodings);
            budget.endStoring(before);
        }
    }

    void endStoring(BufferBudget budget) {
        budget.endStoring(List.of(envelope.body()));
        budget.endStoring(storedRecodings);
        storedRecodings = List.of();
    }

    synchronized void removeRecodedBody(Coding coding) {
        Map<Coding, CompletableFuture<Optional<RecodedBody>>> updated = new EnumMap<>(Coding.class);
        updated.putAll(recodedBodies);
        updated.remove(coding);
        recodedBodies = updated;
    }

    int countHit() {
        return ++hits;
    }

    /** The position in the {@link PurgeLog} up to which this entry has been checked. */
    long reviewedPosition() {
        return reviewedPosition;
    }

    synchronized void updateFreshness(UnaryOperator<Freshness> change) {
        freshness = change.apply(freshness);
    }

    void reviewedUpTo(long position) {
        reviewedPosition = position;
    }

    @Override
    Key key() {
        return envelope.key();
    }

    @Override
    int weight() {
        long bytes = OVERHEAD_BYTES + key().weight() + weigh(envelope.head(), envelope.body());
        for (String tag : envelope.tags()) {
            bytes += TAG_OVERHEAD_BYTES + tag.length();
        }
        for (var recoded : recodedBodies.values()) {
            bytes += recoded.getNow(Optional.empty())
                    .map(made -> OVERHEAD_BYTES + weigh(made.head(), made.body()))
                    .orElse(0L);
        }
        return (int) Math.min(bytes, Integer.MAX_VALUE);
    }

    /** The head counts twice, because some requests cause a decoded form of it to be kept as well. */
    private static long weigh(EncodedHead head, Body body) {
        return 2L * head.bytes().length + body.size();
    }
}
