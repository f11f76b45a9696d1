package dev.herdless.origin.health;

import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginRequest;
import dev.herdless.runtime.Clock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * What calls and checks have shown of one server. All loops share it, and take its lock only while it is in trouble.
 *
 * <p>Preferring another server harms nobody, so little evidence is enough for that. Refusing a request takes much
 * more, and even then one goes through now and then as a probe. One good answer ends it all.
 */
public final class ServerHealth {
    public static final long PROBE_MILLIS = 500;
    static final long MAX_RETRY_AFTER_MILLIS = 5_000;
    public static final int CONVINCING_DIAL_FAILURES = 5;

    /** A server that comes and goes is logged no more often than this. */
    private static final long LOG_MILLIS = 10_000;

    /** From best to worst. */
    public enum Standing {
        GOOD,
        SUSPECT,
        FAILING,
        UNREACHABLE
    }

    private final String label;
    private final Clock clock;
    private final Logger log;

    private volatile Standing standing = Standing.GOOD;
    private volatile @Nullable FailureStreak errors;
    private volatile @Nullable Problem dialProblem;
    private volatile boolean failsCheck;
    private volatile long nextProbeMillis;
    private long dialFailures;
    private boolean loggedDown;
    private long nextLogMillis;

    public ServerHealth(String label, Clock clock, Logger log) {
        this.label = label;
        this.clock = clock;
        this.log = log;
        this.nextLogMillis = clock.millis();
        this.nextProbeMillis = nextLogMillis;
    }

    public Standing standing() {
        return standing;
    }

    public boolean isAvoided() {
        return standing != Standing.GOOD;
    }

    public boolean isDown() {
        return standing.compareTo(Standing.FAILING) >= 0;
    }

    /** Whether this server is avoided and wants the next request, to show that it has recovered. */
    public boolean takeProbe() {
        return isAvoided() && !failsCheck && clock.millis() >= nextProbeMillis && waitForProbeMillis() == 0;
    }

    /** Why the request is not to be sent; null if it is, be it as a probe. */
    public @Nullable Problem refusal(OriginRequest request) {
        return isAvoided() ? refusalUnlessProbe(request) : null;
    }

    public void connected() {
        if (dialProblem != null) {
            recover(false);
        }
    }

    public synchronized void unreachable(Problem problem, Throwable cause) {
        dialProblem = problem;
        dialFailures++;
        worsen(PROBE_MILLIS, OriginProblems.describe(cause));
    }

    /** A 500 is one request's failure: the server is there, and it has run the request. */
    public void answered(OriginRequest request, ResponseHead head) {
        if (head.isOriginError() && head.status() != 500) {
            long askedMillis = head.retryAfterSeconds(clock.wallMillis()) * 1000;
            failed(request, Math.max(PROBE_MILLIS, Math.min(askedMillis, MAX_RETRY_AFTER_MILLIS)), "" + head.status());
        } else if (errors != null || dialProblem != null) {
            recover(true);
        }
    }

    public void gaveNoAnswer(OriginRequest request) {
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
            boolean backOff = dialFailures >= CONVINCING_DIAL_FAILURES && !problem.equals(OriginProblems.REFUSED);
            return backOff ? problem.retryAfter(waitSeconds) : null;
        }
        FailureStreak run = errors;
        return run != null && run.speaksAgainst(request) ? OriginProblems.BACKING_OFF.retryAfter(waitSeconds) : null;
    }

    private synchronized void failed(OriginRequest request, long pauseMillis, String outcome) {
        FailureStreak known = errors;
        FailureStreak run = known == null ? new FailureStreak() : known;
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
        FailureStreak run = errors;
        if (dialProblem != null) {
            return Standing.UNREACHABLE;
        }
        if (failsCheck || (run != null && run.isConvincing())) {
            return Standing.FAILING;
        }
        return run != null && run.isSuspicious() ? Standing.SUSPECT : Standing.GOOD;
    }
}
