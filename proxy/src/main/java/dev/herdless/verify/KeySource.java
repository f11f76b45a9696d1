package dev.herdless.verify;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.http.Targets;
import dev.herdless.policy.route.VerifierSettings.Keys;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Workers;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one issuer's {@link SigningKeys} up to date. They are loaded in the background: at once, then periodically, and when a
 * token has been signed with a key that is not known. If loading fails, the last keys stay in use. Thread-safe.
 */
final class KeySource {
    private static final Logger LOG = LoggerFactory.getLogger(KeySource.class);
    /** The least time from the end of one load to the next. A file is read this often, and so is a URL that has failed. */
    static final long MIN_PAUSE_MILLIS = 5_000;

    static final long URL_PAUSE_MILLIS = 60_000;
    private static final long MAX_WAIT_MILLIS = 1_000;
    private static final CompletableFuture<Boolean> UNCHANGED = completedFuture(false);

    private final Keys location;
    private final Executor loading;
    private final Clock clock;
    private volatile SigningKeys keys;
    private volatile String problem = "";

    // Guarded by this object's monitor.
    private @Nullable CompletableFuture<Boolean> underWay;
    private long loadedMillis;

    /** @param loading may be blocked for as long as a server takes */
    KeySource(Keys location, Executor loading, Clock clock) {
        this.location = location;
        this.loading = loading;
        this.clock = clock;
        this.keys = location instanceof Keys.Secret secret ? SigningKeys.ofSecret(secret.text()) : SigningKeys.NONE;
        this.loadedMillis = clock.millis() - URL_PAUSE_MILLIS;
    }

    SigningKeys keys() {
        return keys;
    }

    /** Why the last load failed, or that there are no keys; else empty. */
    String problem() {
        return problem.isEmpty() && keys.size() == 0 ? "it has no keys" : problem;
    }

    void refreshIfDue() {
        refresh(location instanceof Keys.AtUrl && problem.isEmpty() ? URL_PAUSE_MILLIS : MIN_PAUSE_MILLIS);
    }

    /**
     * Loads the keys unless that was done a moment ago. Completes with whether they have changed, but waits for a server only
     * briefly, and not at all for one that has failed.
     */
    CompletableFuture<Boolean> refreshSoon() {
        CompletableFuture<Boolean> changed = refresh(MIN_PAUSE_MILLIS);
        return problem.isEmpty() ? changed : UNCHANGED;
    }

    private synchronized CompletableFuture<Boolean> refresh(long pauseMillis) {
        if (underWay != null) {
            return underWay;
        }
        if (location instanceof Keys.Secret || clock.millis() - loadedMillis < pauseMillis) {
            return UNCHANGED;
        }
        CompletableFuture<Boolean> changed =
                new CompletableFuture<Boolean>().completeOnTimeout(false, MAX_WAIT_MILLIS, MILLISECONDS);
        underWay = changed;
        Workers.supply(this::load, loading).whenComplete((result, refused) -> {
            loaded();
            changed.complete(Boolean.TRUE.equals(result));
        });
        return changed;
    }

    private synchronized void loaded() {
        underWay = null;
        loadedMillis = clock.millis();
    }

    /** Returns whether the keys have changed. */
    private boolean load() {
        try {
            SigningKeys loaded = KeyLoader.load(location);
            boolean changed = loaded.version() != keys.version();
            keys = loaded;
            if (changed || !problem.isEmpty()) {
                LOG.info("Loaded {} signing keys from {}", loaded.size(), describe());
            }
            problem = "";
            return changed;
        } catch (IllegalArgumentException failure) {
            String cause = String.valueOf(failure.getMessage());
            if (problem.isEmpty()) {
                LOG.warn(
                        "Cannot load the signing keys from {}, so the {} that are known stay in use: {}",
                        describe(),
                        keys.size(),
                        cause);
            }
            problem = cause;
            return false;
        }
    }

    private String describe() {
        return location instanceof Keys.AtUrl at
                ? Targets.redact(at.url().toString())
                : ((Keys.InFile) location).file().toString();
    }
}
