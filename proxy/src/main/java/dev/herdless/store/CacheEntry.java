package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Digest;
import dev.herdless.http.EncodedHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An envelope in this node, with what the node has since learnt or made of it. Every event loop reads it without a
 * lock; the rare changes take its monitor.
 */
public final class CacheEntry extends StoreItem {
    /** The objects around a head and a body, and their places in the tables. */
    private static final int OVERHEAD_BYTES = 500;

    private static final int TAG_OVERHEAD_BYTES = 50;

    /** @param status of the last failed refresh; 0 if it was not the origin's failure */
    public record RefreshFailure(int failures, long untilMillis, int status) {}

    private final Envelope envelope;
    private volatile Freshness freshness;
    private volatile long reviewedPosition;
    private volatile @Nullable RefreshFailure refreshFailure;
    private volatile Map<Coding, CompletableFuture<Optional<RecodedBody>>> recodedBodies = Map.of();
    /** Counted without care for races: it only has to show that the copy is in demand. */
    private int hits;

    public CacheEntry(Envelope envelope, Digest resource) {
        super(resource);
        this.envelope = envelope;
        this.freshness = envelope.freshness();
        this.reviewedPosition = envelope.position();
    }

    public Envelope envelope() {
        return envelope;
    }

    /** The envelope's, unless a soft purge or a doubt has cut it short. */
    public Freshness freshness() {
        return freshness;
    }

    public @Nullable RefreshFailure refreshFailure() {
        return refreshFailure;
    }

    /** Whether a refresh has failed so lately that the next must wait. */
    public boolean isBackingOff(long nowMillis) {
        RefreshFailure last = refreshFailure;
        return last != null && nowMillis < last.untilMillis;
    }

    public void recordRefreshFailure(RefreshFailure next) {
        refreshFailure = next;
    }

    /** By coding, made or being made. One is empty if it cannot be made. */
    public Map<Coding, CompletableFuture<Optional<RecodedBody>>> recodedBodies() {
        return recodedBodies;
    }

    /** Takes this as the rendition in a coding, unless there is one already. Returns the one that counts. */
    public synchronized CompletableFuture<Optional<RecodedBody>> putRecodedBodyIfAbsent(
            Coding coding, CompletableFuture<Optional<RecodedBody>> rendition) {
        Map<Coding, CompletableFuture<Optional<RecodedBody>>> more = new EnumMap<>(Coding.class);
        more.putAll(recodedBodies);
        var earlier = more.putIfAbsent(coding, rendition);
        recodedBodies = more;
        return earlier == null ? rendition : earlier;
    }

    int countHit() {
        return ++hits;
    }

    long reviewedPosition() {
        return reviewedPosition;
    }

    synchronized void amend(UnaryOperator<Freshness> change) {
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
        for (var rendition : recodedBodies.values()) {
            bytes += rendition
                    .getNow(Optional.empty())
                    .map(made -> OVERHEAD_BYTES + weigh(made.head(), made.body()))
                    .orElse(0L);
        }
        return (int) Math.min(bytes, Integer.MAX_VALUE);
    }

    /** The head counts twice, for the decoded form that some requests leave behind. */
    private static long weigh(EncodedHead head, Body body) {
        return 2L * head.bytes().length + body.size();
    }
}
