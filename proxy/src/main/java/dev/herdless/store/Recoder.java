package dev.herdless.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Transcoding;
import dev.herdless.policy.CodingPolicy;
import dev.herdless.runtime.Workers;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Converts an entry's body to other content codings. Each conversion runs once, on a worker thread, and its result is
 * kept in the entry and counts toward the size of the memory store. Thread-safe.
 *
 * <p>A conversion counts against the budget: its input from the time it is queued, and its output and native state as
 * they grow. If there is no room, it is refused, and a later request tries again.
 */
public final class Recoder {
    private static final Logger LOG = LoggerFactory.getLogger(Recoder.class);

    /** Bounds each backlog: a queued job keeps its body in memory even after eviction, and delays all later jobs. */
    private static final long MAX_QUEUED_BYTES = 16L * 1024 * 1024;

    /**
     * Hits on bodies up to this size must go on while large transfers use up the budget. So their conversions have a
     * backlog of their own, and the budget counts them but does not refuse them. The number of workers bounds them.
     */
    private static final int SMALL_BODY_BYTES = 256 * 1024;

    private final MemoryStore memory;
    private final BufferBudget budget;
    private final Executor workers;
    private final AtomicLong queuedSmallBytes = new AtomicLong();
    private final AtomicLong queuedLargeBytes = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();

    public Recoder(MemoryStore memory, BufferBudget budget, Executor workers) {
        this.memory = memory;
        this.budget = budget;
        this.workers = workers;
    }

    /**
     * The result is empty if the body is corrupt or decompresses to more than the limit. It is also empty if the
     * budget or the workers have no room, but then a later call tries again.
     */
    public CompletableFuture<Optional<RecodedBody>> recode(CacheEntry entry, Coding coding, int limitBytes) {
        CompletableFuture<Optional<RecodedBody>> known = entry.recodedBodies().get(coding);
        if (known != null) {
            return known;
        }
        Body input = entry.envelope().body();
        AtomicLong queuedBytes = input.size() <= SMALL_BODY_BYTES ? queuedSmallBytes : queuedLargeBytes;
        if (queuedBytes.get() >= MAX_QUEUED_BYTES) {
            budget.count(Refusal.RECODING);
            return completedFuture(Optional.empty());
        }
        CompletableFuture<Optional<RecodedBody>> created = new CompletableFuture<>();
        CompletableFuture<Optional<RecodedBody>> inEffect = entry.putRecodedBodyIfAbsent(coding, created);
        if (inEffect != created) {
            return inEffect;
        }
        queuedBytes.addAndGet(input.size());
        budget.beginReading(input);
        Workers.supply(() -> convert(entry.envelope(), coding, limitBytes), workers)
                .whenComplete((made, refusal) -> {
                    queuedBytes.addAndGet(-input.size());
                    budget.endReading(input);
                    if (refusal == null) {
                        created.complete(made);
                        memory.reweigh(entry);
                    } else {
                        budget.count(Refusal.RECODING);
                        entry.removeRecodedBody(coding);
                        created.complete(Optional.empty());
                    }
                });
        return created;
    }

    /**
     * The identity bytes of a body that is still arriving, as they come. Up to the limit the result is kept, so any
     * number of clients can share it. It completes only if the source completes and the compressed data has reached its
     * end. Otherwise it breaks off, as it does when the workers or the decoder's own state have no room.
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

    /** @throws RejectedExecutionException if the budget has no room */
    private Optional<RecodedBody> convert(Envelope envelope, Coding coding, int limitBytes) {
        Body input = envelope.body();
        // Compressing only saves bandwidth, so it gives way long before any request is refused.
        requireRoom(
                coding == Coding.IDENTITY || input.size() <= SMALL_BODY_BYTES || budget.pressure() == Pressure.NONE);
        BufferBudget.Reservation output = budget.newReservation();
        BufferBudget.Reservation state = budget.newBufferReservation();
        Transcoding.MemoryCheck reserve = (plainBytes, outputBytes, stateBytes) -> {
            if (plainBytes <= SMALL_BODY_BYTES) {
                state.setTo(stateBytes);
                output.setTo(outputBytes);
            } else {
                requireRoom(state.growTo(stateBytes) && output.growTo(outputBytes));
            }
        };
        try {
            Body converted = Transcoding.convert(input, requireNonNull(envelope.coding()), coding, limitBytes, reserve);
            return Optional.of(withHead(envelope, coding, converted));
        } catch (IOException | LinkageError failure) {
            if (!warned.getAndSet(true)) {
                LOG.warn(
                        "Could not recode {} as {}, so some clients get it uncompressed or from the origin: {}",
                        envelope.key(),
                        coding.token(),
                        failure.toString());
            }
            return Optional.empty();
        } finally {
            output.release();
            state.release();
        }
    }

    private static void requireRoom(boolean hasRoom) {
        if (!hasRoom) {
            throw new RejectedExecutionException("the budget has no room");
        }
    }

    private static RecodedBody withHead(Envelope envelope, Coding coding, Body body) {
        return new RecodedBody(
                EncodedHead.of(CodingPolicy.recoded(envelope.head().decoded(), coding, body.size())), body);
    }
}
