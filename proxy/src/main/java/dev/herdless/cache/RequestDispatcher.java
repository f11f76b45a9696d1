package dev.herdless.cache;

import static java.util.Objects.requireNonNull;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import dev.herdless.exchange.Exchange;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.CacheStatus.Disposition;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Forwarding;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.QueryIdentifier;
import dev.herdless.policy.key.QueryIdentity;
import dev.herdless.policy.key.Verification;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Stages;
import dev.herdless.trace.Span;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends a request to a {@link CacheLookup} if it is cacheable, or else to a {@link PassThrough}. Only the request's
 * event loop uses it.
 *
 * <p>Some POSTs are queries, such as searches and GraphQL reads. Their body is part of the key, so it is read here
 * first. One that is too large is passed through, beginning with the bytes read so far. On a route with {@code credentials:
 * verified}, the caller's claims are part of the key, so the request also waits here for the route's verifier.
 */
final class RequestDispatcher implements Exchange.Listener {
    /** The rest of a body is counted as it arrives, or a few clients that only announce large ones would use up the budget. */
    private static final int RESERVED_AHEAD_BYTES = 256 * 1024;

    record Factory(
            QueryLookup queries, Forwarding forwarding, CacheLookup.Factory lookups, PassThrough.Factory passThroughs) {
        RequestDispatcher create(Routing routing, Responder responder, Overrides.Effect override) {
            return new RequestDispatcher(this, routing, responder, override);
        }
    }

    private final QueryLookup queries;
    private final Forwarding forwarding;
    private final CacheLookup.Factory lookups;
    private final PassThrough.Factory passThroughs;

    private final Routing routing;
    private final Responder responder;
    private final Request request;
    private final Overrides.Effect override;

    private Body.@Nullable Builder reading;
    private QueryIdentity identity = QueryIdentity.Uncertain.INSTANCE;
    private boolean verifying;
    private boolean gone;

    private RequestDispatcher(Factory factory, Routing routing, Responder responder, Overrides.Effect override) {
        this.queries = factory.queries;
        this.forwarding = factory.forwarding;
        this.lookups = factory.lookups;
        this.passThroughs = factory.passThroughs;
        this.routing = routing;
        this.responder = responder;
        this.request = responder.exchange().request();
        this.override = override;
    }

    void start() {
        Problem refusal = forwarding.refusal(responder.route(), request);
        if (refusal != null) {
            responder.problem(refusal, CacheStatus.notCached(Disposition.BYPASS, Reason.REFUSED));
            return;
        }
        Admission admission = KeyPolicy.admit(routing.routes(), responder.route(), request);
        if (!(admission instanceof Admission.NeedsBody)) {
            dispatch(admission, Body.EMPTY, !request.hasBody());
        } else if (request.hasBody()) {
            long expectedBytes = Math.min(request.bodyLength(), RESERVED_AHEAD_BYTES);
            if (!reserve(expectedBytes)) {
                return;
            }
            reading = new Body.Builder(expectedBytes);
            if (request.expectsContinue()) {
                responder.inform(ResponseHead.CONTINUE);
            }
            responder.exchange().listen(this);
        } else {
            responder.exchange().listen(this);
            identify(Body.EMPTY);
        }
    }

    @Override
    public void uploadPart(ByteBuf part) {
        Body.Builder body = requireNonNull(reading);
        body.add(part);
        part.release();
        if (body.size() > QueryIdentifier.maxReadBytes(responder.route(), request)) {
            dispatch(new Admission.Bypass(Reason.REQUEST_TOO_LARGE), takeBody(), false);
        } else if (request.bodyLength() == Request.UNKNOWN_LENGTH || body.size() > RESERVED_AHEAD_BYTES) {
            reserve(body.size());
        }
    }

    @Override
    public void uploadEnd(Fields trailers) {
        identify(takeBody());
    }

    @Override
    public void gone() {
        gone = true;
        responder.abandoned(CacheStatus.notCached(
                Disposition.BYPASS, verifying ? Reason.VERIFIER_UNAVAILABLE : Reason.REQUEST_BODY));
    }

    private void identify(Body body) {
        Route route = responder.route();
        Stages.thenOnLoop(
                queries.identify(route, request, body), responder.exchange().loop(), found -> {
                    identity = found;
                    dispatch(KeyPolicy.admit(route, request, found), body, true);
                });
    }

    private void dispatch(Admission admission, Body read, boolean whole) {
        if (gone) {
            return;
        }
        boolean passes = override == Overrides.Effect.PASS || override == Overrides.Effect.SUSPENDED;
        boolean shadows = responder.route().mode() == Route.Mode.SHADOW;
        if (admission instanceof Admission.NeedsVerification pending && (shadows || !passes)) {
            verify(pending, read);
        } else if (shadows) {
            passThrough(Reason.SHADOW).shadowing(admission).send(read, whole);
        } else if (passes) {
            passThrough(override == Overrides.Effect.PASS ? Reason.OVERRIDE : Reason.AUDIT)
                    .send(read, whole);
        } else if (admission instanceof Admission.Cacheable cacheable) {
            lookups.create(routing, responder, cacheable, read, override == Overrides.Effect.FREEZE)
                    .start();
        } else if (admission instanceof Admission.Bypass bypass) {
            passThrough(bypass.reason()).send(read, whole);
        }
    }

    private void verify(Admission.NeedsVerification pending, Body read) {
        Route route = responder.route();
        Exchange exchange = responder.exchange();
        CompletableFuture<Verification> verification =
                routing.verifierOf(route).verify(route, request, pending, exchange.loop());
        if (!verification.isDone()) {
            verifying = true;
            exchange.listen(this);
            Span parent = responder.span();
            if (parent != null) {
                verification.thenRun(parent.child(Span.Kind.INTERNAL).named("verify")::end);
            }
        }
        Stages.thenOnLoop(
                verification, exchange.loop(), found -> dispatch(KeyPolicy.admit(route, pending, found), read, true));
    }

    private PassThrough passThrough(Reason reason) {
        return passThroughs.create(routing, responder, CacheStatus.notCached(Disposition.BYPASS, reason), identity);
    }

    /** Counts the body against the budget, or responds with a 503. A small query may be a hit, so it is refused last. */
    private boolean reserve(long bodyBytes) {
        boolean small = bodyBytes <= BufferBudget.ALWAYS_ALLOWED_BYTES;
        boolean admitted = responder.admit(Refusal.QUERY, small ? Pressure.EXHAUSTED : Pressure.REFUSING);
        if (admitted) {
            responder.exchange().countBufferedBody(bodyBytes);
        }
        return admitted;
    }

    private Body takeBody() {
        Body body = requireNonNull(reading).build();
        reading = null;
        responder.exchange().countBufferedBody(body.size());
        return body;
    }
}
