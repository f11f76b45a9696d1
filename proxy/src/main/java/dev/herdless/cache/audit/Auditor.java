package dev.herdless.cache.audit;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.budget.Pressure;
import dev.herdless.cache.fill.FetchListener;
import dev.herdless.cache.fill.FetchListener.Fetched;
import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.origin.BufferedCall;
import dev.herdless.origin.Origin;
import dev.herdless.policy.CallerComparison;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Workers;
import dev.herdless.store.Envelope;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Fetches a share of a route's hits from the origin too, with the caller's own request, and compares the responses. Nothing
 * that it fetches is stored or served. Thread-safe.
 *
 * <p>A difference usually means only that the data has changed. To tell, the auditor keeps that request as a <em>suspect</em>
 * until another caller has a hit on the same key, and then runs a {@link CallerTrial} with the two. One trial runs at a time,
 * and a key is not tried again for a while, which bounds what this adds to the origin's load.
 */
public final class Auditor {
    /** An audit takes one, and more if its body is large. */
    private static final int PERMITS = 64;

    private static final int BYTES_PER_PERMIT = 128 * 1024;
    private static final int MAX_SUSPECT_BYTES = 1 << 20;
    private static final Duration SUSPECT_KEPT = Duration.ofMinutes(1);
    private static final Duration TRIAL_COOLDOWN = Duration.ofSeconds(10);
    private static final int MAX_RECENTLY_TRIED = 1024;

    /** Is called on any thread. */
    public interface Listener {
        void audited(Route route, AuditResult result);
    }

    /**
     * A request that was served from an entry.
     *
     * @param request as the client sent it, with the cookies that a shared fetch leaves out
     * @param body the request's, if it is a query
     */
    public record Hit(Route route, Origin origin, Request request, Body body, EventExecutor loop) {}

    private final BufferedCall.Factory calls;
    private final Forwarding forwarding;
    private final FetchListener fetches;
    private final Listener listener;
    private final Consumer<Route> onPerCaller;
    private final Clock clock;
    private final RandomSource random;
    private final Semaphore permits = new Semaphore(PERMITS);
    private final AtomicBoolean inTrial = new AtomicBoolean();
    private final Cache<Key, Hit> suspects;
    private final Cache<Digest, Boolean> recentlyTried;

    /** @param onPerCaller is told of a route whose callers get bodies of their own */
    public Auditor(
            BufferedCall.Factory calls,
            Forwarding forwarding,
            FetchListener fetches,
            Listener listener,
            Consumer<Route> onPerCaller,
            Clock clock,
            RandomSource random) {
        this.calls = calls;
        this.forwarding = forwarding;
        this.fetches = fetches;
        this.listener = listener;
        this.onPerCaller = onPerCaller;
        this.clock = clock;
        this.random = random;
        this.suspects = expiringAfter(SUSPECT_KEPT)
                .maximumWeight(MAX_SUSPECT_BYTES)
                .<Key, Hit>weigher((key, hit) -> (int) hit.request.weight() + hit.body.size())
                .build();
        this.recentlyTried =
                expiringAfter(TRIAL_COOLDOWN).maximumSize(MAX_RECENTLY_TRIED).build();
    }

    /** Call it on the hit's loop, for each hit on a route with {@code audit}. */
    public void consider(Hit hit, Envelope served) {
        Hit suspect = suspects.estimatedSize() == 0 || inTrial.get() ? null : suspects.getIfPresent(served.key());
        if (suspect != null
                && suspect.route.equals(hit.route)
                && isOtherCaller(suspect, hit)
                && inTrial.compareAndSet(false, true)) {
            runTrial(suspect, hit, served);
        }
        if (random.draw() <= hit.route.audit()) {
            audit(hit, served);
        }
    }

    private void audit(Hit hit, Envelope served) {
        Body body = served.body();
        int needed = Math.min(PERMITS, 1 + body.size() / BYTES_PER_PERMIT);
        if (!permits.tryAcquire(needed)) {
            listener.audited(hit.route, AuditResult.NOT_COMPARED);
            return;
        }
        // The entry is read now, since it may be gone by the time that the origin responds.
        CompletableFuture<ResponseSummary> cached = !body.retain()
                ? failedFuture(new IOException("the entry is gone"))
                : Workers.supply(
                                () -> ResponseSummary.of(served.head().decoded(), body, hit.route.maxBodyBytes()),
                                calls.workers())
                        .whenComplete((summary, failure) -> body.release());
        Key key = served.key();
        fetch(hit, hit.request.target())
                .thenCombine(cached, (own, entry) -> compare(hit, key, own, entry))
                .exceptionally(failure -> AuditResult.NOT_COMPARED)
                .thenAccept(result -> {
                    permits.release(needed);
                    listener.audited(hit.route, result);
                });
    }

    private AuditResult compare(Hit hit, Key key, ResponseSummary own, ResponseSummary entry) {
        if (own.exact() == entry.exact()) {
            return AuditResult.SAME;
        }
        if (own.status() != entry.status() && (own.status() >= 500 || ResponseHead.refusesCaller(own.status()))) {
            return own.status() >= 500 ? AuditResult.NOT_COMPARED : AuditResult.REFUSED;
        }
        boolean shared = key.audience() != Key.Audience.ONE_CALLER;
        if (shared && own.isComparableTo(entry.status()) && recentlyTried.getIfPresent(key.digest()) == null) {
            suspects.asMap().putIfAbsent(key, hit);
        }
        return AuditResult.OUT_OF_DATE;
    }

    private void runTrial(Hit suspect, Hit other, Envelope served) {
        Key key = served.key();
        new CallerTrial(
                        () -> fetchForTrial(suspect),
                        () -> fetchForTrial(other),
                        served.head().status())
                .run()
                .thenAccept(perCaller -> {
                    if (perCaller) {
                        onPerCaller.accept(other.route);
                    }
                    recentlyTried.put(key.digest(), true);
                    suspects.invalidate(key);
                    inTrial.set(false);
                });
    }

    private CompletableFuture<ResponseSummary> fetchForTrial(Hit hit) {
        return Workers.supply(() -> fetch(hit, trialTarget(hit)), hit.loop).thenCompose(response -> response);
    }

    /** Leaves out request ids, which an origin may repeat in the body, and may have seen already. */
    private CompletableFuture<ResponseSummary> fetch(Hit hit, String target) {
        if (calls.budget().pressure() != Pressure.NONE) {
            return failedFuture(new IOException("the node is short of memory"));
        }
        Request request = hit.request.with(target, hit.request.fields().only(name -> !isRequestId(name)));
        Fields fields = Conditions.forFill(forwarding.toOrigin(request), null);
        int maxBytes = hit.route.maxBodyBytes();
        long startNanos = clock.nanos();
        return calls.send(
                        hit.origin,
                        Origin.Priority.AUDIT,
                        request,
                        fields,
                        hit.body,
                        maxBytes,
                        hit.loop,
                        (head, body) -> {
                            Forwarding.toClient(hit.route, request, head, clock.wallMillis());
                            return ResponseSummary.of(head, body, maxBytes);
                        })
                .whenComplete((response, failure) -> fetches.fetched(new Fetched(
                        hit.route,
                        FetchListener.Trigger.AUDIT,
                        response == null ? 0 : response.status(),
                        clock.nanos() - startNanos,
                        FetchListener.Change.NOT_COMPARED,
                        0)));
    }

    private Caffeine<Object, Object> expiringAfter(Duration time) {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .ticker(clock::nanos)
                .expireAfterWrite(time);
    }

    private static boolean isRequestId(FieldName name) {
        return name.kind() == FieldKind.PER_REQUEST && !CallerComparison.identifiesCaller(name);
    }

    /** A header that the route does not know to be a credential may be what tells callers apart. */
    private static boolean isOtherCaller(Hit one, Hit other) {
        long custom = FieldKind.CUSTOM.bit();
        return one.request.fields().hashOf(custom) != other.request.fields().hashOf(custom)
                || !trialTarget(one).equals(trialTarget(other))
                || CallerComparison.identify(one.route, one.request)
                        != CallerComparison.identify(other.route, other.request);
    }

    /** Without the ignored parameters: a page that repeats its {@code utm_source} is not one caller's own. */
    private static String trialTarget(Hit hit) {
        return KeyPolicy.keyedTarget(hit.route.sharing(), hit.request.target(), /* keepsSecrets= */ true);
    }
}
