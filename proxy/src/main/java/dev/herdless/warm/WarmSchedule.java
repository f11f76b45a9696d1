package dev.herdless.warm;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.cache.WarmOutcome;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import dev.herdless.runtime.Backoff;
import dev.herdless.runtime.Clock;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when one job runs, and retries it after a failure. Guarded by the lock of its {@link Warmer}.
 *
 * <p>Only one node of a fleet should make each run. Every node computes the same due times from the wall clock, and
 * asks the fleet for a <em>turn</em> named after the job and the due time. The first to ask gets it. A node whose clock
 * is behind asks for the same turn later, finds it taken, and does not repeat the run.
 */
final class WarmSchedule {
    private static final Logger LOG = LoggerFactory.getLogger(WarmSchedule.class);

    private static final long NEVER = Long.MAX_VALUE;
    private static final Backoff RETRY_BACKOFF = new Backoff(1000, 300_000);

    /** How long a turn stays taken, and so how far apart the nodes' clocks or start times may be. */
    private static final Duration TURN_HOLD = Duration.ofMinutes(1);

    private final WarmJob job;
    private final Warmer warmer;
    private final Fleet fleet;
    private final Clock clock;
    private final @Nullable Crontab crontab;
    private final Digest name;

    private boolean startIsDue;
    private long dueWallMillis;

    /** The run in progress. Its result is empty if another node got the turn. */
    private @Nullable CompletableFuture<Optional<WarmOutcome>> run;

    private boolean runIsAtStart;
    private long retryAtMillis = NEVER;
    private int failuresInARow;
    private @Nullable Reason loggedFailure;

    WarmSchedule(WarmJob job, Warmer warmer, Fleet fleet, Clock clock) {
        this.job = job;
        this.warmer = warmer;
        this.fleet = fleet;
        this.clock = clock;
        this.crontab = job.cron() == null ? null : new Crontab(job.cron());
        this.name = Digest.of(
                List.of(job.url(), new TreeMap<>(job.headers()), job.pin()).toString());
        this.startIsDue = crontab == null;
        this.dueWallMillis = nextAfter(clock.wallMillis());
    }

    boolean isRunning() {
        return run != null;
    }

    void tick() {
        if (run != null && run.isDone()) {
            run.join().ifPresent(this::onRunEnded);
            run = null;
        }
        if (run != null) {
            return;
        }
        long wallMillis = clock.wallMillis();
        if (startIsDue) {
            startIsDue = false;
            // A pinned entry never expires, so every node loads it without a turn. The lease limits them to one fetch.
            begin(job.pin() ? completedFuture(true) : takeTurn("start"), true);
        } else if (wallMillis >= dueWallMillis) {
            begin(takeTurn(Long.toString(dueWallMillis)), false);
            dueWallMillis = nextAfter(wallMillis);
        } else if (clock.millis() >= retryAtMillis) {
            begin(completedFuture(true), runIsAtStart);
        }
    }

    private CompletionStage<Boolean> takeTurn(String moment) {
        return fleet.takeTurn(name + ":" + moment, TURN_HOLD);
    }

    private void begin(CompletionStage<Boolean> turn, boolean atStart) {
        retryAtMillis = NEVER;
        runIsAtStart = atStart;
        run = turn.thenCompose(ours ->
                        ours ? fetch(atStart).thenApply(Optional::of) : completedFuture(Optional.<WarmOutcome>empty()))
                .toCompletableFuture();
    }

    private CompletionStage<WarmOutcome> fetch(boolean atStart) {
        Request request = Request.of(HttpMethod.GET, job.url(), job.headers());
        return atStart ? warmer.ensure(request, job.pin()) : warmer.warm(request, job.pin());
    }

    /** Schedules a retry after a failure. A repeated failure is logged once, and so is the recovery. */
    private void onRunEnded(WarmOutcome outcome) {
        Reason reason = outcome.reason();
        if (reason == null) {
            if (loggedFailure != null) {
                LOG.info("Warming {} works again", Targets.redact(job.url()));
            }
            loggedFailure = null;
            failuresInARow = 0;
            return;
        }
        if (reason != loggedFailure) {
            LOG.warn(
                    "Warming {} stored nothing ({}{}), and will be tried again",
                    Targets.redact(job.url()),
                    reason.token(),
                    outcome.status() == 0 ? "" : ", status " + outcome.status());
            loggedFailure = reason;
        }
        retryAtMillis = clock.millis() + RETRY_BACKOFF.pauseMillis(failuresInARow++);
    }

    private long nextAfter(long wallMillis) {
        Duration every = job.every();
        if (every != null) {
            long stepMillis = Math.max(1, every.toMillis());
            return (wallMillis / stepMillis + 1) * stepMillis;
        }
        return crontab == null
                ? NEVER
                : crontab.next(Instant.ofEpochMilli(wallMillis), job.zone())
                        .map(Instant::toEpochMilli)
                        .orElse(NEVER);
    }
}
