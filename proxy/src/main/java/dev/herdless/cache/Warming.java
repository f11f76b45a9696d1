package dev.herdless.cache;

import dev.herdless.http.Body;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.origin.Origin;
import dev.herdless.policy.Admission;
import dev.herdless.policy.Key;
import dev.herdless.policy.Keying;
import dev.herdless.policy.Preferences;
import dev.herdless.policy.Route;
import dev.herdless.policy.Serving;
import dev.herdless.store.Copy;
import dev.herdless.store.Entry;
import dev.herdless.store.Envelope;
import dev.herdless.store.Variants;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Fetches one URL now, unless it may reuse a copy, and makes its answer the one that every node serves. On one loop. */
final class Warming implements Waiter {
    private static final int MAX_FLIGHTS = 5;

    private final Parts parts;
    private final Origin origin;
    private final Route route;
    private final Request request;
    private final boolean pin;
    private final boolean reuse;
    private final EventExecutor loop;
    private final CompletableFuture<Warmed> result = new CompletableFuture<>();
    private Key key;
    private boolean requester;
    private int flights;

    Warming(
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
        this.request = request.with(Keying.keyedTarget(route.sharing(), request.target()), admission.fields());
        this.key = admission.key().with(Preferences.NONE);
        this.pin = pin;
        this.reuse = reuse;
        this.loop = loop;
    }

    CompletionStage<Warmed> start() {
        loop.execute(this::board);
        return result;
    }

    @Override
    public EventExecutor loop() {
        return loop;
    }

    @Override
    public boolean accepts(Copy copy) {
        return reuse
                && copy.envelope().provenance().warmed()
                && (!pin || copy.freshness().isPinned());
    }

    private void board() {
        if (flights++ == MAX_FLIGHTS) {
            result.complete(new Warmed(0, Reason.PURGED));
            return;
        }
        if (parts.memory().peek(key) instanceof Variants variants) {
            key = key.varying(variants.vary(), request.fields(), request.peer());
        }
        Entry seen = parts.memory().ifRightFor(route, parts.memory().peek(key));
        if (seen instanceof Copy copy
                && accepts(copy)
                && !route.isStrict()
                && Serving.wouldServe(route, copy.freshness(), parts.clock().millis())) {
            result.complete(new Warmed(copy.envelope().head().status(), null));
            return;
        }
        Errand errand = new Errand(
                route,
                origin,
                request,
                Body.EMPTY,
                key,
                seen,
                Envelope.NO_NONCE,
                Errand.ANY_TIME,
                Listener.Trigger.WARM,
                Errand.Reach.FLEET,
                pin);
        Flight flight = parts.flights().board(parts, errand, this);
        requester = flight.isRequester(this);
        if (requester) {
            flight.start();
        }
    }

    /** Another's flight may have begun too early or not pin, so it only clears the way for this one's own. */
    @Override
    public void landed(Flight flight, Landing landing) {
        if (landing instanceof Landing.Varies varies) {
            key = key.varying(varies.vary(), request.fields(), request.peer());
            board();
        } else if (!requester || landing instanceof Landing.Outdated) {
            board();
        } else if (landing instanceof Landing.Answered answered) {
            Envelope warmed = answered.copy().envelope();
            parts.memory().use(warmed.key());
            if (answered.unkept() == null && answered.source() == Landing.Source.ORIGIN) {
                parts.memory()
                        .supersede(warmed.key().resourceDigest(), warmed.key().digest(), warmed.id());
                parts.fleet().supersede(warmed);
            }
            if (answered.unkept() == null) {
                parts.listener().warmed(route, request, warmed.key());
            }
            result.complete(new Warmed(warmed.head().status(), answered.unkept()));
        } else if (landing instanceof Landing.Unshareable refused) {
            result.complete(new Warmed(0, refused.reason()));
        } else if (landing instanceof Landing.Failed failed) {
            result.complete(new Warmed(failed.problem().status(), Reason.ORIGIN_ERROR));
        }
    }
}
