package dev.herdless.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.exchange.Exchange;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Way;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Admission;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.QueryIdentifier;
import dev.herdless.policy.QueryIdentifier.Identity;
import dev.herdless.policy.Route;
import dev.herdless.policy.RouteOverride;
import dev.herdless.store.BufferBudget;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes in one request and sends it on its way: to a {@link CacheLookup} if it may meet the cache, else to a {@link PassThrough}.
 * A query's body is read here first, since it is part of the key. On the request's loop.
 */
final class RequestDispatcher implements Exchange.Listener {
    private final Parts parts;
    private final Routing routing;
    private final Responder delivery;
    private final Request request;
    private final RouteOverride.Mode override;

    private Body.@Nullable Builder reading;
    private BufferBudget.@Nullable Reservation room;
    private boolean gone;

    RequestDispatcher(Parts parts, Routing routing, Responder delivery, RouteOverride.Mode override) {
        this.parts = parts;
        this.routing = routing;
        this.delivery = delivery;
        this.request = delivery.exchange().request();
        this.override = override;
    }

    void start() {
        Problem refusal = parts.forwarding().refusal(request);
        if (refusal != null) {
            delivery.problem(refusal, CacheStatus.notCached(Way.BYPASS, Reason.REFUSED));
            return;
        }
        Admission admission = KeyPolicy.admit(routing.routes(), delivery.route(), request);
        if (!(admission instanceof Admission.NeedsBody)) {
            dispatch(admission, Body.EMPTY, !request.hasBody(), false);
        } else if (request.hasBody()) {
            reading = new Body.Builder(Math.min(request.bodyLength(), Body.SMALLEST_OFF_HEAP_BYTES));
            room = parts.transit().newReservation();
            if (request.expectsContinue()) {
                delivery.inform(ResponseHead.CONTINUE);
            }
            delivery.exchange().listen(this);
        } else {
            delivery.exchange().listen(this);
            identify(Body.EMPTY);
        }
    }

    @Override
    public void uploadPart(ByteBuf part) {
        Body.Builder body = requireNonNull(reading);
        body.add(part);
        part.release();
        boolean tooLarge = body.size() > QueryIdentifier.MAX_BODY_BYTES;
        if (tooLarge || !requireNonNull(room).growTo(body.size())) {
            releaseRoom();
            dispatch(
                    new Admission.Bypass(tooLarge ? Reason.REQUEST_TOO_LARGE : Reason.MEMORY),
                    body.build(),
                    false,
                    false);
        }
    }

    @Override
    public void uploadEnd(Fields trailers) {
        releaseRoom();
        identify(requireNonNull(reading).build());
    }

    @Override
    public void gone() {
        gone = true;
        releaseRoom();
        delivery.abandoned(CacheStatus.notCached(Way.BYPASS, Reason.REQUEST_BODY));
    }

    private void identify(Body body) {
        Route route = delivery.route();
        Identity known = parts.queries().recall(route, request, body);
        CompletableFuture<Identity> identity = known != null
                ? completedFuture(known)
                : CompletableFuture.supplyAsync(() -> parts.queries().identify(route, request, body), parts.workers())
                        .exceptionally(unreadable -> new Identity.Uncertain());
        Parts.then(
                identity,
                delivery.exchange().loop(),
                found -> dispatch(KeyPolicy.admit(route, request, found), body, true, found instanceof Identity.Query));
    }

    private void dispatch(Admission admission, Body read, boolean whole, boolean isQuery) {
        if (gone) {
            return;
        }
        if (delivery.route().mode() == Route.Mode.SHADOW) {
            relay(Reason.SHADOW, isQuery).shadowing(admission).send(read, whole);
        } else if (override == RouteOverride.Mode.PASS) {
            relay(Reason.OVERRIDE, isQuery).send(read, whole);
        } else if (admission instanceof Admission.Cacheable cacheable) {
            new CacheLookup(parts, routing, delivery, cacheable, read, override == RouteOverride.Mode.FREEZE).start();
        } else if (admission instanceof Admission.Bypass bypass) {
            relay(bypass.reason(), isQuery).send(read, whole);
        }
    }

    private PassThrough relay(Reason reason, boolean isQuery) {
        return new PassThrough(parts, routing, delivery, CacheStatus.notCached(Way.BYPASS, reason), isQuery);
    }

    private void releaseRoom() {
        if (room != null) {
            room.release();
        }
    }
}
