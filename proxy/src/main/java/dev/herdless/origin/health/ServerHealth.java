package dev.herdless.origin.health;

import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.OriginProblems;
import dev.herdless.origin.OriginRequest;
import dev.herdless.runtime.Clock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The health of one origin server, as shown by requests and health checks. All event loops share it, and take its lock
 * only while the server has failures.
 *
 * <p>It has two effects. First, load balancing prefers the servers in the best {@link State}. That harms nobody, so a
 * few failures are enough. Second, when there is no better server, {@link #rejection} acts as a circuit breaker and
 * fails a request without sending it. That takes much more evidence: see {@link FailureStreak}.
 *
 * <p>In both cases one request is let through every {@link #PROBE_MILLIS} as a <em>probe</em>, to find out whether the
 * server has recovered. One good response clears all failures of requests. A failed health check is cleared only by a
 * check that passes.
 */
public final class ServerHealth {
    public static final long PROBE_MILLIS = 500;
    private static final long MAX_RETRY_AFTER_MILLIS = 5_000;
    public static final int CONNECT_FAILURES_TO_BACK_OFF = 5;

    /** A flapping server is logged as down no more often than this. */
    private static final long LOG_MILLIS = 10_000;

    /** From best to worst. */
    public enum State {
        GOOD,
        /** Several requests in a row have failed. */
        SUSPECT,
        /** Requests for many different URLs have failed in a row, or the last health check failed. */
        FAILING,
        /** The last attempt to connect failed, at the DNS lookup, the connection or the TLS handshake. */
        UNREACHABLE
    }

    private final String label;
    private final Clock clock;
    private final Logger log;
    private final Contact contact;

    private volatile State state = State.GOOD;
    private volatile @Nullable FailureStreak streak;
    private volatile @Nullable Problem connectProblem;
    private volatile boolean failsCheck;
    private volatile long nextProbeMillis;
    private long connectFailures;
    private boolean loggedDown;
    private long nextLogMillis;

    public ServerHealth(String label, Clock clock, Logger log) {
        this.label = label;
        this.clock = clock;
        this.log = log;
        this.contact = new Contact(clock);
        this.nextLogMillis = clock.millis();
        this.nextProbeMillis = nextLogMillis;
    }

    public Contact contact() {
        return contact;
    }

    public State state() {
        return state;
    }

    public boolean isAvoided() {
        return state != State.GOOD;
    }

    public boolean isDown() {
        return state.compareTo(State.FAILING) >= 0;
    }

    /** Claims the next probe. True if the server is being avoided and the caller should send it a request anyway. */
    public boolean takeProbe() {
        return isAvoided() && !failsCheck && clock.millis() >= nextProbeMillis && waitForProbeMillis() == 0;
    }

    /** The error to return instead of sending the request, or null if it may be sent, perhaps as a probe. */
    public @Nullable Problem rejection(OriginRequest request) {
        return isAvoided() ? rejectionUnlessProbe(request) : null;
    }

    public void onConnected() {
        if (connectProblem != null) {
            recover(false);
        }
    }

    public synchronized void onConnectFailure(Problem problem, Throwable cause) {
        connectProblem = problem;
        connectFailures++;
        String reason = OriginProblems.describe(cause);
        contact.onFailure(reason);
        recordFailure(PROBE_MILLIS, reason);
    }

    /** A 500 does not count against the server, because it shows that the server is up and ran the request. */
    public void onResponse(OriginRequest request, ResponseHead head) {
        contact.onStatus(head.status());
        if (head.isOriginError() && head.status() != 500) {
            long retryAfterMillis = head.retryAfterSeconds(clock.wallMillis()) * 1000;
            onRequestFailed(
                    request,
                    Math.max(PROBE_MILLIS, Math.min(retryAfterMillis, MAX_RETRY_AFTER_MILLIS)),
                    "" + head.status());
        } else if (streak != null || connectProblem != null) {
            recover(true);
        }
    }

    public void onNoResponse(OriginRequest request) {
        contact.onFailure("no response");
        onRequestFailed(request, PROBE_MILLIS, "no response");
    }

    synchronized void onCheckPassed() {
        contact.onStatus(200);
        failsCheck = false;
        recover(false);
    }

    synchronized void onCheckFailed(String outcome) {
        contact.onFailure("its health check failed: " + outcome);
        failsCheck = true;
        recordFailure(0, "its health check failed: " + outcome);
    }

    /** Returns the time until the next probe is due. If that is 0, the caller has claimed the probe. */
    private synchronized long waitForProbeMillis() {
        long nowMillis = clock.millis();
        if (nowMillis < nextProbeMillis) {
            return nextProbeMillis - nowMillis;
        }
        nextProbeMillis = nowMillis + PROBE_MILLIS;
        return 0;
    }

    private synchronized @Nullable Problem rejectionUnlessProbe(OriginRequest request) {
        long waitSeconds = (waitForProbeMillis() + 999) / 1000;
        if (waitSeconds == 0) {
            return null;
        }
        Problem problem = connectProblem;
        if (problem != null) {
            // A refused connection costs the server nothing and the client no time, so it is always worth a try.
            boolean backOff =
                    connectFailures >= CONNECT_FAILURES_TO_BACK_OFF && !problem.equals(OriginProblems.REFUSED);
            return backOff ? problem.retryAfter(waitSeconds) : null;
        }
        FailureStreak current = streak;
        return current != null && current.shouldReject(request)
                ? OriginProblems.BACKING_OFF.retryAfter(waitSeconds)
                : null;
    }

    private synchronized void onRequestFailed(OriginRequest request, long pauseMillis, String outcome) {
        FailureStreak known = streak;
        FailureStreak current = known == null ? new FailureStreak() : known;
        current.add(request);
        streak = current;
        recordFailure(pauseMillis, "requests for many URLs failed in a row, the last with " + outcome);
    }

    private void recordFailure(long pauseMillis, String reason) {
        long nowMillis = clock.millis();
        if (pauseMillis > 0) {
            nextProbeMillis = nowMillis + pauseMillis;
        }
        state = computeState();
        if (isDown() && !loggedDown && nowMillis >= nextLogMillis) {
            loggedDown = true;
            nextLogMillis = nowMillis + LOG_MILLIS;
            log.warn("Origin {} is down: {}", label, reason);
        }
    }

    private synchronized void recover(boolean gotGoodResponse) {
        connectProblem = null;
        connectFailures = 0;
        if (gotGoodResponse) {
            streak = null;
        }
        state = computeState();
        if (loggedDown && !isDown()) {
            loggedDown = false;
            log.info("Origin {} is back", label);
        }
    }

    private State computeState() {
        FailureStreak current = streak;
        if (connectProblem != null) {
            return State.UNREACHABLE;
        }
        if (failsCheck || (current != null && current.isWidespread())) {
            return State.FAILING;
        }
        return current != null && current.isLong() ? State.SUSPECT : State.GOOD;
    }
}
