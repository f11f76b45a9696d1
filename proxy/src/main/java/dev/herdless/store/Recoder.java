package dev.herdless.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Transcoding;
import dev.herdless.policy.CodingPolicy;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Converts an entry's body to other content codings. Each conversion runs once, on a worker thread, and its result is
 * kept in the entry and counts toward the size of the memory store. Thread-safe.
 */
public final class Recoder {
    private static final Logger LOG = LoggerFactory.getLogger(Recoder.class);

    /** Bounds the backlog: a queued job keeps its body in memory even after eviction, and delays all later jobs. */
    private static final long MAX_QUEUED_BYTES = 16L * 1024 * 1024;

    private final MemoryStore memory;
    private final BufferBudget budget;
    private final Executor workers;
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();

    public Recoder(MemoryStore memory, BufferBudget budget, Executor workers) {
        this.memory = memory;
        this.budget = budget;
        this.workers = workers;
    }

    /**
     * The result is empty if the body is corrupt or decompresses to more than the limit. It is also empty if the
     * workers' backlog is full, but then a later call tries again.
     */
    public CompletableFuture<Optional<RecodedBody>> recode(CacheEntry entry, Coding coding, int limitBytes) {
        CompletableFuture<Optional<RecodedBody>> known = entry.recodedBodies().get(coding);
        if (known != null) {
            return known;
        }
        if (queuedBytes.get() >= MAX_QUEUED_BYTES) {
            return completedFuture(Optional.empty());
        }
        int bytes = entry.envelope().body().size();
        CompletableFuture<Optional<RecodedBody>> created = new CompletableFuture<>();
        CompletableFuture<Optional<RecodedBody>> inEffect = entry.putRecodedBodyIfAbsent(coding, created);
        if (inEffect == created) {
            queuedBytes.addAndGet(bytes);
            workers.execute(() -> {
                try {
                    created.complete(convert(entry.envelope(), coding, limitBytes));
                    memory.reweigh(entry);
                } finally {
                    queuedBytes.addAndGet(-bytes);
                    created.complete(Optional.empty());
                }
            });
        }
        return inEffect;
    }

    /**
     * The identity bytes of a body that is still arriving, as they come. The result is kept, so any number of clients can
     * share it. It completes only if the source completes and the compressed data has reached its end. Otherwise it
     * breaks off, as it does past the limit, and when the budget or the workers have no room.
     */
    public GrowingBody decode(GrowingBody source, Coding coding, int limitBytes) {
        return coding == Coding.IDENTITY
                ? source
                : GrowingBodyDecoder.start(source, coding, limitBytes, budget, workers);
    }

    /** Passes the finished recodings of an entry on to its replacement, if the body is unchanged. */
    public void inherit(CacheEntry old, CacheEntry next) {
        if (old.envelope().coding() == next.envelope().coding()
                && old.envelope().body().equals(next.envelope().body())) {
            old.recodedBodies()
                    .forEach((coding, recoded) -> recoded.getNow(Optional.empty())
                            .ifPresent(made -> next.putRecodedBodyIfAbsent(
                                    coding,
                                    completedFuture(Optional.of(withHead(next.envelope(), coding, made.body()))))));
        }
    }

    private Optional<RecodedBody> convert(Envelope envelope, Coding coding, int limitBytes) {
        try {
            Body plain = Transcoding.decode(envelope.body(), requireNonNull(envelope.coding()), limitBytes);
            return Optional.of(withHead(envelope, coding, Transcoding.encode(plain, coding)));
        } catch (IOException | LinkageError failure) {
            if (!warned.getAndSet(true)) {
                LOG.warn(
                        "Could not recode {} as {}, so some clients get it uncompressed or from the origin: {}",
                        envelope.key(),
                        coding.token(),
                        failure.toString());
            }
            return Optional.empty();
        }
    }

    private static RecodedBody withHead(Envelope envelope, Coding coding, Body body) {
        return new RecodedBody(
                EncodedHead.of(CodingPolicy.recoded(envelope.head().decoded(), coding, body.size())), body);
    }
}
