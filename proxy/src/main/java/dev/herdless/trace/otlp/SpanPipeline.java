package dev.herdless.trace.otlp;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.runtime.DroppingQueue;
import dev.herdless.runtime.LogThrottle;
import dev.herdless.trace.Span;
import dev.herdless.trace.Tracer;
import dev.herdless.trace.TracingSettings;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries ended spans from the event loops to the collector, in batches, on a thread of its own. It exists only once
 * tracing has been turned on.
 *
 * <p>The loops only add to a bounded queue. While the collector is slow or down, the thread waits for it, the queue fills,
 * and further spans are dropped and counted. The thread owns the batch and the client.
 */
public final class SpanPipeline implements AutoCloseable {
    private static final int MAX_QUEUED_BYTES = 8 << 20;
    private static final int MAX_BATCH_BYTES = 1 << 20;
    private static final long TICK_MILLIS = 100;

    /** How long a batch may wait to fill. Each request to the collector costs as much as hundreds of spans. */
    private static final long MAX_BATCH_NANOS = SECONDS.toNanos(1);

    private static final long CLOSE_MILLIS = 2000;
    private static final Logger LOG = LoggerFactory.getLogger(SpanPipeline.class);

    private final Map<String, String> nodeAttributes;
    private final DroppingQueue<Span> queue = new DroppingQueue<>(MAX_QUEUED_BYTES, Span::weight);
    private final LongAdder exported = new LongAdder();
    private final LongAdder unsent = new LongAdder();
    private final LogThrottle warnings = new LogThrottle();
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("herdless-tracing", true));
    private volatile TracingSettings settings;

    private final List<Span> batch = new ArrayList<>();
    private int batchBytes;
    private long batchBeganNanos;
    private @Nullable CollectorClient client;

    /** @param nodeAttributes describe the node in every span, unless the settings have the same keys */
    public SpanPipeline(TracingSettings settings, Map<String, String> nodeAttributes) {
        this.settings = settings;
        this.nodeAttributes = nodeAttributes;
        thread.scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
    }

    /** Returns a tracer with these settings. From now on every span goes to their collector, even one that is queued. */
    public Tracer configure(TracingSettings next) {
        settings = next;
        return new Tracer(next, queue::offer);
    }

    public long exportedSpans() {
        return exported.sum();
    }

    public long droppedSpans() {
        return queue.dropped() + unsent.sum();
    }

    /** Sends the queued spans, waiting at most two seconds for that. */
    @Override
    public void close() {
        if (thread.isShutdown()) {
            return;
        }
        thread.execute(() -> {
            tick();
            sendBatch();
            closeClient();
        });
        thread.shutdown();
        try {
            thread.awaitTermination(CLOSE_MILLIS, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            thread.shutdownNow();
        }
    }

    private void tick() {
        for (Span span = queue.poll(); span != null; span = queue.poll()) {
            if (batch.isEmpty()) {
                batchBeganNanos = System.nanoTime();
            }
            batch.add(span);
            batchBytes += span.weight();
            if (batchBytes >= MAX_BATCH_BYTES) {
                sendBatch();
            }
        }
        if (System.nanoTime() - batchBeganNanos >= MAX_BATCH_NANOS) {
            sendBatch();
        }
    }

    private void sendBatch() {
        if (batch.isEmpty()) {
            return;
        }
        TracingSettings current = settings;
        try {
            int rejected = clientFor(current).send(batch);
            exported.add(batch.size() - rejected);
            if (rejected > 0) {
                // The collector's own message is left out, since it may repeat a secret header.
                drop(rejected, current, "it rejected " + rejected + " of " + batch.size());
            }
        } catch (IOException | RuntimeException e) {
            // An exception that escaped would silently cancel the scheduled task.
            drop(batch.size(), current, String.valueOf(e.getMessage()));
        }
        batch.clear();
        batchBytes = 0;
    }

    private void drop(int spans, TracingSettings current, String cause) {
        if (warnings.isDue()) {
            LOG.warn("Cannot send spans to {}, so they are dropped: {}", current.endpoint(), cause);
        }
        unsent.add(spans);
    }

    private CollectorClient clientFor(TracingSettings current) {
        if (client == null || !client.settings().equals(current)) {
            closeClient();
            client = new CollectorClient(current, nodeAttributes);
        }
        return client;
    }

    private void closeClient() {
        if (client != null) {
            client.close();
            client = null;
        }
    }
}
