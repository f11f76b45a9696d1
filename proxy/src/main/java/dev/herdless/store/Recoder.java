package dev.herdless.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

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

/** Makes a copy's other codings: each once, off the event loops, and counted in the memory tier. Thread-safe. */
public final class Recoder {
    private static final Logger LOG = LoggerFactory.getLogger(Recoder.class);

    /** A job keeps its body alive even if that is evicted, and every later job waits behind it. */
    private static final long MAX_QUEUED_BYTES = 16L * 1024 * 1024;

    private final MemoryStore memory;
    private final Executor workers;
    private final AtomicLong queuedBytes = new AtomicLong();
    private final AtomicBoolean warned = new AtomicBoolean();

    public Recoder(MemoryStore memory, Executor workers) {
        this.memory = memory;
        this.workers = workers;
    }

    /** Empty if the body is damaged or expands beyond the limit; and, for this once, if the workers are too far behind. */
    public CompletableFuture<Optional<RecodedBody>> recode(CacheEntry copy, Coding coding, int limitBytes) {
        CompletableFuture<Optional<RecodedBody>> known = copy.recodedBodies().get(coding);
        if (known != null) {
            return known;
        }
        if (queuedBytes.get() >= MAX_QUEUED_BYTES) {
            return completedFuture(Optional.empty());
        }
        int bytes = copy.envelope().body().size();
        CompletableFuture<Optional<RecodedBody>> mine = new CompletableFuture<>();
        CompletableFuture<Optional<RecodedBody>> winner = copy.putRecodedBodyIfAbsent(coding, mine);
        if (winner == mine) {
            queuedBytes.addAndGet(bytes);
            workers.execute(() -> {
                try {
                    mine.complete(make(copy.envelope(), coding, limitBytes));
                    memory.reweigh(copy);
                } finally {
                    queuedBytes.addAndGet(-bytes);
                    mine.complete(Optional.empty());
                }
            });
        }
        return winner;
    }

    /** Gives a new copy the renditions of the one before it, if the body is the same. */
    public void inherit(CacheEntry old, CacheEntry next) {
        if (old.envelope().coding() == next.envelope().coding()
                && old.envelope().body().equals(next.envelope().body())) {
            old.recodedBodies()
                    .forEach((coding, rendition) -> rendition
                            .getNow(Optional.empty())
                            .ifPresent(made -> next.putRecodedBodyIfAbsent(
                                    coding,
                                    completedFuture(Optional.of(rendition(next.envelope(), coding, made.body()))))));
        }
    }

    private Optional<RecodedBody> make(Envelope envelope, Coding coding, int limitBytes) {
        try {
            Body plain = Transcoding.decode(envelope.body(), requireNonNull(envelope.coding()), limitBytes);
            return Optional.of(rendition(envelope, coding, Transcoding.encode(plain, coding)));
        } catch (IOException | LinkageError failure) {
            if (!warned.getAndSet(true)) {
                LOG.warn(
                        "Could not turn {} into {}, so some clients get it uncompressed or from the origin: {}",
                        envelope.key(),
                        coding.token(),
                        failure.toString());
            }
            return Optional.empty();
        }
    }

    private static RecodedBody rendition(Envelope envelope, Coding coding, Body body) {
        return new RecodedBody(
                EncodedHead.of(CodingPolicy.recoded(envelope.head().decoded(), coding, body.size())), body);
    }
}
