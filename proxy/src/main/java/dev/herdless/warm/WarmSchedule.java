package dev.herdless.warm;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.cache.WarmOutcome;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Digest;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Targets;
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
 * One job's runs and retries. Used under its {@link Warmer}'s monitor.
 *
 * <p>Every node works out the same moments from the wall clock, and a run's turn is named after its moment. So a node
 * whose clock is behind asks for a turn that is taken, and does not run again.
 */
final class WarmSchedule {
    private static final Logger LOG = LoggerFactory.getLogger(WarmSchedule.class);

    private static final long NEVER = Long.MAX_VALUE;
    private static final long FIRST_BACKOFF_MILLIS = 1000;
    private static final long MAX_BACKOFF_MILLIS = 300_000;

    /** How far the nodes' clocks, or their starts, may be apart. */
    private static final Duration TURN_HOLD = Duration.ofMinutes(1);

    private final WarmJob job;
    private final Warmer warmer;
    private final Fleet fleet;
    private final Clock clock;
    private final @Nullable Crontab crontab;
    private final Digest name;

    private boolean startIsDue;
    private long dueWallMillis;

    /** Gives nothing if the turn was another node's. */
    private @Nullable CompletableFuture<Optional<WarmOutcome>> run;

    private boolean runIsAtStart;
    private long retryMillis = NEVER;
    private long backoffMillis = FIRST_BACKOFF_MILLIS;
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
            run.join().ifPresent(this::ended);
            run = null;
        }
        if (run != null) {
            return;
        }
        long wallMillis = clock.wallMillis();
        if (startIsDue) {
            startIsDue = false;
            // A pinned copy never expires, so each node just looks for it, and the lease keeps them to one fetch.
            begin(job.pin() ? completedFuture(true) : takeTurn("start"), true);
        } else if (wallMillis >= dueWallMillis) {
            begin(takeTurn(Long.toString(dueWallMillis)), false);
            dueWallMillis = nextAfter(wallMillis);
        } else if (clock.millis() >= retryMillis) {
            begin(completedFuture(true), runIsAtStart);
        }
    }

    private CompletionStage<Boolean> takeTurn(String moment) {
        return fleet.takeTurn(name + ":" + moment, TURN_HOLD);
    }

    private void begin(CompletionStage<Boolean> turn, boolean atStart) {
        retryMillis = NEVER;
        runIsAtStart = atStart;
        run = turn.thenCompose(ours ->
                        ours ? fetch(atStart).thenApply(Optional::of) : completedFuture(Optional.<WarmOutcome>empty()))
                .toCompletableFuture();
    }

    private CompletionStage<WarmOutcome> fetch(boolean atStart) {
        Request request = Request.of(HttpMethod.GET, job.url(), job.headers());
        return atStart ? warmer.ensure(request, job.pin()) : warmer.warm(request, job.pin());
    }

    /** A failure that goes on is logged once, and so is its end. */
    private void ended(WarmOutcome warmed) {
        Reason reason = warmed.reason();
        if (reason == null) {
            if (loggedFailure != null) {
                LOG.info("Warming {} works again", Targets.redact(job.url()));
            }
            loggedFailure = null;
            backoffMillis = FIRST_BACKOFF_MILLIS;
            return;
        }
        if (reason != loggedFailure) {
            LOG.warn(
                    "Warming {} stored nothing ({}{}), and will be tried again",
                    Targets.redact(job.url()),
                    reason.token(),
                    warmed.status() == 0 ? "" : ", status " + warmed.status());
            loggedFailure = reason;
        }
        retryMillis = clock.millis() + backoffMillis;
        backoffMillis = Math.min(2 * backoffMillis, MAX_BACKOFF_MILLIS);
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
