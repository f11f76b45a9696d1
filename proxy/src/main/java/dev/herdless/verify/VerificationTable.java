package dev.herdless.verify;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Interner;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Verification;
import dev.herdless.runtime.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what was found about each credential, by its digest, and lets requests with the same new credential wait for one
 * examination. All of a node's verifiers share it, so its memory does not grow with their number. Thread-safe.
 *
 * <p>Credentials that failed have a small table of their own, so a flood of them evicts no verified caller.
 */
final class VerificationTable {
    /** An entry with its digest and the table's own objects. Callers with equal claims share those. */
    private static final int BYTES_PER_CALLER = 200;

    private static final int BYTES_PER_CLAIM = 16;
    private static final int HEAP_FRACTION = 12;
    private static final long MAX_BYTES = 256L << 20;
    private static final int MAX_FAILURES = 4096;
    private static final Duration LONGEST_KEPT = Duration.ofDays(1);

    /** @param untilWallMillis when the credential must be examined again */
    record Finding(Verification verification, long untilWallMillis) {
        /** Is not remembered. */
        static final Finding UNAVAILABLE = new Finding(Verification.Failure.UNAVAILABLE, 0);
    }

    /** @param version of the verifier. It changes with anything that could change a finding, such as a key */
    private record Id(long version, long high, long low) {}

    /** The future is complete. It is kept so that a hit need not make one. */
    private record Remembered(CompletableFuture<Verification> verification, long untilWallMillis) {}

    private final Clock clock;
    private final Cache<Id, Remembered> verified;
    private final Cache<Id, Remembered> failed;
    private final Map<Id, CompletableFuture<Verification>> pending = new ConcurrentHashMap<>();
    private final Interner<Verification> claimSets = Interner.newWeakInterner();

    VerificationTable(Clock clock, long heapBytes) {
        this.clock = clock;
        this.verified = expiring()
                .maximumWeight(Math.min(MAX_BYTES, heapBytes / HEAP_FRACTION))
                .weigher(VerificationTable::weigh)
                .build();
        this.failed = expiring().maximumSize(MAX_FAILURES).build();
    }

    /** @param examine is not called if the credential is remembered, or is being examined already */
    CompletableFuture<Verification> get(long version, String credential, Supplier<CompletableFuture<Finding>> examine) {
        Id id = idOf(version, credential);
        CompletableFuture<Verification> known = recall(id);
        if (known != null) {
            return known;
        }
        CompletableFuture<Verification> result = new CompletableFuture<>();
        CompletableFuture<Verification> underWay = pending.putIfAbsent(id, result);
        if (underWay != null) {
            return underWay;
        }
        // Another thread's examination may have ended since the first lookup.
        CompletableFuture<Verification> justFound = recall(id);
        CompletableFuture<Verification> found = justFound != null
                ? justFound
                : examine.get()
                        .exceptionally(failure -> Finding.UNAVAILABLE)
                        .thenApply(finding -> remember(id, finding));
        found.thenAccept(verification -> {
            pending.remove(id);
            result.complete(verification);
        });
        return result;
    }

    /** Null if the credential is not remembered. */
    @Nullable
    CompletableFuture<Verification> recall(long version, String credential) {
        return recall(idOf(version, credential));
    }

    private @Nullable CompletableFuture<Verification> recall(Id id) {
        Remembered known = verified.getIfPresent(id);
        known = known != null ? known : failed.getIfPresent(id);
        return known != null && clock.wallMillis() < known.untilWallMillis ? known.verification : null;
    }

    private Verification remember(Id id, Finding finding) {
        Verification verification = claimSets.intern(finding.verification);
        if (clock.wallMillis() < finding.untilWallMillis) {
            verified.invalidate(id);
            (verification instanceof Verification.Verified ? verified : failed)
                    .put(id, new Remembered(completedFuture(verification), finding.untilWallMillis));
        }
        return verification;
    }

    private Caffeine<Id, Remembered> expiring() {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .ticker(clock::nanos)
                .expireAfter(Expiry.<Id, Remembered>writing((id, known) -> Duration.ofMillis(
                        Math.min(LONGEST_KEPT.toMillis(), known.untilWallMillis - clock.wallMillis()))));
    }

    private static int weigh(Id id, Remembered known) {
        return BYTES_PER_CALLER
                + BYTES_PER_CLAIM
                        * ((Verification.Verified) known.verification.join())
                                .claims()
                                .size();
    }

    private static Id idOf(long version, String credential) {
        Digest digest = Digest.of(credential);
        return new Id(version, digest.high(), digest.low());
    }
}
