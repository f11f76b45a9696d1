package dev.herdless.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.StorableBodyBuilder;
import dev.herdless.http.Transcoding;
import dev.herdless.policy.CodingPolicy;
import dev.herdless.runtime.Workers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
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
    private final GrowingBodyDecoder.Threads decodingThreads;
    private final AtomicLong queuedSmallBytes = new AtomicLong();
    private final AtomicLong queuedLargeBytes = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();

    public Recoder(MemoryStore memory, BufferBudget budget, Executor workers) {
        this.memory = memory;
        this.budget = budget;
        this.workers = workers;
        this.decodingThreads =
                new GrowingBodyDecoder.Threads(workers, delayedExecutor(500, MILLISECONDS, Runnable::run));
    }

    /**
     * The result is empty if the body is corrupt or decompresses to more than the limit. It is also empty if the
     * budget or the workers have no room, but then a later call tries again.
     *
     * <p>The caller must hold the entry's body until the result is there, and must release the result's body.
     */
    public CompletableFuture<Optional<RecodedBody>> recode(CacheEntry entry, Coding coding, int limitBytes) {
        CompletableFuture<Optional<RecodedBody>> known = entry.recodedBodies().get(coding);
        if (known != null) {
            return retained(known, entry, coding, limitBytes);
        }
        Body input = entry.envelope().body();
        AtomicLong queuedBytes = input.size() <= SMALL_BODY_BYTES ? queuedSmallBytes : queuedLargeBytes;
        if (queuedBytes.get() >= MAX_QUEUED_BYTES) {
            budget.count(Refusal.RECODING);
            return completedFuture(Optional.empty());
        }
        if (entry.isPacked()) {
            // So that other requests find this conversion, instead of starting their own.
            memory.makeHot(entry);
        }
        CompletableFuture<Optional<RecodedBody>> created = new CompletableFuture<>();
        CompletableFuture<Optional<RecodedBody>> inEffect = entry.putRecodedBodyIfAbsent(coding, created);
        if (inEffect != created) {
            return retained(inEffect, entry, coding, limitBytes);
        }
        CompletableFuture<Optional<RecodedBody>> result = retained(created, entry, coding, limitBytes);
        queuedBytes.addAndGet(input.size());
        budget.beginReading(input);
        Workers.supply(() -> convert(entry.envelope(), coding, limitBytes), workers)
                .whenComplete((made, refusal) -> {
                    queuedBytes.addAndGet(-input.size());
                    budget.endReading(input);
                    if (refusal == null) {
                        created.complete(made);
                        memory.reweigh(entry);
                        made.ifPresent(recoded -> recoded.body().release());
                    } else {
                        budget.count(Refusal.RECODING);
                        entry.removeRecodedBody(coding);
                        created.complete(Optional.empty());
                    }
                });
        return result;
    }

    /**
     * A reader of the identity bytes of a body that is still arriving. Up to the limit its body is kept, so any
     * number of clients can share it. It completes only if the source completes and the compressed data has reached its
     * end. Otherwise it breaks off, as it does when the workers or the decoder's own state have no room.
     */
    public GrowingBody.Reader decode(GrowingBody source, Coding coding, int limitBytes, Executor loop) {
        return coding == Coding.IDENTITY
                ? source.open(0, loop)
                : GrowingBodyDecoder.start(source, coding, limitBytes, budget, decodingThreads, loop);
    }

    /**
     * Passes the finished recodings of an entry on to its replacement, if the body is unchanged.
     *
     * @return their bodies, which the caller must release once it has stored the replacement
     */
    public List<Body> inherit(CacheEntry old, CacheEntry next) {
        if (old.recodedBodies().isEmpty()
                || old.envelope().coding() != next.envelope().coding()
                || !old.envelope().body().equals(next.envelope().body())) {
            return List.of();
        }
        List<Body> inherited = new ArrayList<>();
        old.recodedBodies().forEach((coding, recoded) -> {
            Body body = recoded.getNow(Optional.empty()).map(RecodedBody::body).orElse(null);
            if (body != null && body.retain()) {
                inherited.add(body);
                next.putRecodedBodyIfAbsent(
                        coding, completedFuture(Optional.of(withHead(next.envelope(), coding, body))));
            }
        });
        return inherited;
    }

    /** Retains the result for one caller. If the entry is not stored, the result may have been freed, and is made again. */
    private CompletableFuture<Optional<RecodedBody>> retained(
            CompletableFuture<Optional<RecodedBody>> shared, CacheEntry entry, Coding coding, int limitBytes) {
        if (!shared.isDone()) {
            return shared.thenCompose(made -> retained(shared, entry, coding, limitBytes));
        }
        Optional<RecodedBody> made = shared.join();
        if (made.isEmpty() || made.get().body().retain()) {
            return shared;
        }
        if (entry.recodedBodies().get(coding) == shared) {
            entry.removeRecodedBody(coding);
        }
        return recode(entry, coding, limitBytes);
    }

    /**
     * The caller must release the result's body.
     *
     * @throws RejectedExecutionException if the budget has no room
     */
    private Optional<RecodedBody> convert(Envelope envelope, Coding coding, int limitBytes) {
        Body input = envelope.body();
        // Compressing only saves bandwidth, so it gives way long before any request is refused.
        requireRoom(
                coding == Coding.IDENTITY || input.size() <= SMALL_BODY_BYTES || budget.pressure() == Pressure.NONE);
        BufferBudget.Reservation output = budget.newReservation();
        BufferBudget.Reservation state = budget.newBufferReservation();
        StorableBodyBuilder converted = new StorableBodyBuilder(-1);
        Transcoding.MemoryCheck reserve = (plainBytes, stateBytes) -> {
            if (plainBytes <= SMALL_BODY_BYTES) {
                state.setTo(stateBytes);
                output.setTo(converted.size());
            } else {
                requireRoom(state.growTo(stateBytes) && output.growTo(converted.size()) && !converted.isOutOfMemory());
            }
        };
        try {
            Transcoding.convert(input, requireNonNull(envelope.coding()), coding, limitBytes, converted, reserve);
            return Optional.of(withHead(envelope, coding, converted.build()));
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
            converted.discard();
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
