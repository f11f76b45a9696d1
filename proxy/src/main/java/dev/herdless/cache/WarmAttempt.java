package dev.herdless.cache;

import dev.herdless.cache.fill.FetchListener;
import dev.herdless.http.Body;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Admission;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.Preferences;
import dev.herdless.policy.Route;
import dev.herdless.policy.ServingPolicy;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.StoreItem;
import dev.herdless.store.VaryIndex;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Fetches one URL now, unless it may reuse a copy, and makes its answer the one that every node serves. On one loop. */
final class WarmAttempt implements Waiter {
    private static final int MAX_FLIGHTS = 5;

    private final Parts parts;
    private final Origin origin;
    private final Route route;
    private final Request request;
    private final boolean pin;
    private final boolean reuse;
    private final EventExecutor loop;
    private final CompletableFuture<WarmOutcome> result = new CompletableFuture<>();
    private Key key;
    private boolean requester;
    private int flights;

    WarmAttempt(
            Parts parts,
            Origin origin,
            Route route,
            Request request,
            Admission.Cacheable admission,
            boolean pin,
            boolean reuse,
            EventExecutor loop) {
        this.parts = parts;
        this.origin = origin;
        this.route = route;
        this.request = request.with(KeyPolicy.keyedTarget(route.sharing(), request.target()), admission.fields());
        this.key = admission.key().with(Preferences.NONE);
        this.pin = pin;
        this.reuse = reuse;
        this.loop = loop;
    }

    CompletionStage<WarmOutcome> start() {
        loop.execute(this::board);
        return result;
    }

    @Override
    public EventExecutor loop() {
        return loop;
    }

    @Override
    public boolean accepts(CacheEntry copy) {
        return reuse
                && copy.envelope().provenance().warmed()
                && (!pin || copy.freshness().isPinned());
    }

    private void board() {
        if (flights++ == MAX_FLIGHTS) {
            result.complete(new WarmOutcome(0, Reason.PURGED));
            return;
        }
        if (parts.memory().peek(key) instanceof VaryIndex variants) {
            key = key.varying(variants.vary(), request.fields(), request.peer());
        }
        StoreItem seen = parts.memory().ifValidFor(route, parts.memory().peek(key));
        if (seen instanceof CacheEntry copy
                && accepts(copy)
                && !route.isStrict()
                && ServingPolicy.wouldServe(
                        route, copy.freshness(), parts.clock().millis())) {
            result.complete(new WarmOutcome(copy.envelope().head().status(), null));
            return;
        }
        FillRequest errand = new FillRequest(
                route,
                origin,
                request,
                Body.EMPTY,
                key,
                seen,
                Envelope.NO_NONCE,
                FillRequest.ANY_TIME,
                FetchListener.Trigger.WARM,
                FillRequest.Reach.FLEET,
                pin);
        Flight flight = parts.flights().board(parts, errand, this);
        requester = flight.isRequester(this);
        if (requester) {
            flight.start();
        }
    }

    /** Another's flight may have begun too early or not pin, so it only clears the way for this one's own. */
    @Override
    public void finished(Flight flight, FillResult landing) {
        if (landing instanceof FillResult.Varies varies) {
            key = key.varying(varies.vary(), request.fields(), request.peer());
            board();
        } else if (!requester || landing instanceof FillResult.Outdated) {
            board();
        } else if (landing instanceof FillResult.Filled answered) {
            Envelope warmed = answered.copy().envelope();
            parts.memory().touch(warmed.key());
            if (answered.unkept() == null && answered.source() == FillResult.Source.ORIGIN) {
                parts.memory()
                        .supersede(warmed.key().resourceDigest(), warmed.key().digest(), warmed.id());
                parts.fleet().supersede(warmed);
            }
            if (answered.unkept() == null) {
                parts.listener().warmed(route, request, warmed.key());
            }
            result.complete(new WarmOutcome(warmed.head().status(), answered.unkept()));
        } else if (landing instanceof FillResult.Unshareable refused) {
            result.complete(new WarmOutcome(0, refused.reason()));
        } else if (landing instanceof FillResult.Failed failed) {
            result.complete(new WarmOutcome(failed.problem().status(), Reason.ORIGIN_ERROR));
        }
    }
}
