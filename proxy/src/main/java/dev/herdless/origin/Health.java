package dev.herdless.origin;

import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.runtime.Clock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * What calls and checks have shown of one server. All loops share it, and take its lock only while it is in trouble.
 *
 * <p>Preferring another server harms nobody, so little evidence is enough for that. Refusing a request takes much
 * more, and even then one goes through now and then as a probe. One good answer ends it all.
 */
final class Health {
    static final long PROBE_MILLIS = 500;
    static final long MAX_RETRY_AFTER_MILLIS = 5_000;
    static final int CONVINCING_DIAL_FAILURES = 5;

    /** A server that comes and goes is logged no more often than this. */
    private static final long LOG_MILLIS = 10_000;

    /** From best to worst. */
    enum Standing {
        GOOD,
        SUSPECT,
        FAILING,
        UNREACHABLE
    }

    private final String label;
    private final Clock clock;
    private final Logger log;

    private volatile Standing standing = Standing.GOOD;
    private volatile @Nullable ErrorRun errors;
    private volatile @Nullable Problem dialProblem;
    private volatile boolean failsCheck;
    private volatile long nextProbeMillis;
    private long dialFailures;
    private boolean loggedDown;
    private long nextLogMillis;

    Health(String label, Clock clock, Logger log) {
        this.label = label;
        this.clock = clock;
        this.log = log;
        this.nextLogMillis = clock.millis();
        this.nextProbeMillis = nextLogMillis;
    }

    Standing standing() {
        return standing;
    }

    boolean isAvoided() {
        return standing != Standing.GOOD;
    }

    boolean isDown() {
        return standing.compareTo(Standing.FAILING) >= 0;
    }

    /** Whether this server is avoided and wants the next request, to show that it has recovered. */
    boolean takeProbe() {
        return isAvoided() && !failsCheck && clock.millis() >= nextProbeMillis && waitForProbeMillis() == 0;
    }

    /** Why the request is not to be sent; null if it is, be it as a probe. */
    @Nullable
    Problem refusal(OriginRequest request) {
        return isAvoided() ? refusalUnlessProbe(request) : null;
    }

    void connected() {
        if (dialProblem != null) {
            recover(false);
        }
    }

    synchronized void unreachable(Problem problem, Throwable cause) {
        dialProblem = problem;
        dialFailures++;
        worsen(PROBE_MILLIS, Failures.describe(cause));
    }

    /** A 500 is one request's failure: the server is there, and it has run the request. */
    void answered(OriginRequest request, ResponseHead head) {
        if (head.isOriginError() && head.status() != 500) {
            long askedMillis = head.retryAfterSeconds(clock.wallMillis()) * 1000;
            failed(request, Math.max(PROBE_MILLIS, Math.min(askedMillis, MAX_RETRY_AFTER_MILLIS)), "" + head.status());
        } else if (errors != null || dialProblem != null) {
            recover(true);
        }
    }

    void gaveNoAnswer(OriginRequest request) {
        failed(request, PROBE_MILLIS, "no answer");
    }

    synchronized void passedCheck() {
        failsCheck = false;
        recover(false);
    }

    synchronized void failedCheck(String outcome) {
        failsCheck = true;
        worsen(0, "its health check failed: " + outcome);
    }

    /** 0 makes the caller the probe. */
    private synchronized long waitForProbeMillis() {
        long nowMillis = clock.millis();
        if (nowMillis < nextProbeMillis) {
            return nextProbeMillis - nowMillis;
        }
        nextProbeMillis = nowMillis + PROBE_MILLIS;
        return 0;
    }

    private synchronized @Nullable Problem refusalUnlessProbe(OriginRequest request) {
        long waitSeconds = (waitForProbeMillis() + 999) / 1000;
        if (waitSeconds == 0) {
            return null;
        }
        Problem problem = dialProblem;
        if (problem != null) {
            // A refused connection costs the server nothing and the client no time, so it is always worth a try.
            boolean backOff = dialFailures >= CONVINCING_DIAL_FAILURES && !problem.equals(Failures.REFUSED);
            return backOff ? problem.retryAfter(waitSeconds) : null;
        }
        ErrorRun run = errors;
        return run != null && run.speaksAgainst(request) ? Failures.BACKING_OFF.retryAfter(waitSeconds) : null;
    }

    private synchronized void failed(OriginRequest request, long pauseMillis, String outcome) {
        ErrorRun known = errors;
        ErrorRun run = known == null ? new ErrorRun() : known;
        run.add(request);
        errors = run;
        worsen(pauseMillis, "requests for many URLs failed in a row, the last with " + outcome);
    }

    private void worsen(long pauseMillis, String reason) {
        long nowMillis = clock.millis();
        if (pauseMillis > 0) {
            nextProbeMillis = nowMillis + pauseMillis;
        }
        standing = judge();
        if (isDown() && !loggedDown && nowMillis >= nextLogMillis) {
            loggedDown = true;
            nextLogMillis = nowMillis + LOG_MILLIS;
            log.warn("Origin {} is down: {}", label, reason);
        }
    }

    private synchronized void recover(boolean answeredWell) {
        dialProblem = null;
        dialFailures = 0;
        if (answeredWell) {
            errors = null;
        }
        standing = judge();
        if (loggedDown && !isDown()) {
            loggedDown = false;
            log.info("Origin {} is back", label);
        }
    }

    private Standing judge() {
        ErrorRun run = errors;
        if (dialProblem != null) {
            return Standing.UNREACHABLE;
        }
        if (failsCheck || (run != null && run.isConvincing())) {
            return Standing.FAILING;
        }
        return run != null && run.isSuspicious() ? Standing.SUSPECT : Standing.GOOD;
    }
}
