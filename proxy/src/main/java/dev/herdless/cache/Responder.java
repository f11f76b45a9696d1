package dev.herdless.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.cache.fill.FetchListener;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.AcceptEncoding;
import dev.herdless.http.Body;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.CodingPolicy;
import dev.herdless.policy.Key;
import dev.herdless.policy.Route;
import dev.herdless.store.CacheEntry;
import dev.herdless.store.Envelope;
import dev.herdless.store.RecodedBody;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The way out for one request's answer, whatever its source. It tells the listener how it went. On the request's loop. */
final class Responder {
    /** A larger body is sent piece by piece, as the client takes it. */
    private static final int LARGEST_QUEUED_BYTES = 64 * 1024;

    /** A client that can read the body as it is does not wait for a larger one than this to be compressed. */
    private static final int LARGEST_AWAITED_BYTES = 1024 * 1024;

    private final Parts parts;
    private final Exchange exchange;
    private final Route route;
    private final long startNanos;
    private @Nullable Key key;
    private @Nullable Envelope envelope;
    private @Nullable ResponseHead ownHead;
    private boolean reported;

    Responder(Parts parts, Exchange exchange, Route route, long startNanos) {
        this.parts = parts;
        this.exchange = exchange;
        this.route = route;
        this.startNanos = startNanos;
    }

    Exchange exchange() {
        return exchange;
    }

    Route route() {
        return route;
    }

    long startNanos() {
        return startNanos;
    }

    void keyed(Key by) {
        key = by;
    }

    /** The head that the origin sent for this very request, if its copy leaves out some of it. */
    void useOwnHead(@Nullable ResponseHead head) {
        ownHead = head;
    }

    void inform(ResponseHead interim) {
        exchange.inform(interim);
    }

    /**
     * Answers from a copy, in the coding that suits the client.
     *
     * @param unreadable what to do instead if no coding that the client reads can be made
     */
    void copy(CacheEntry copy, CacheStatus status, long nowMillis, Runnable unreadable) {
        Envelope stored = copy.envelope();
        Fields request = exchange.request().fields();
        Coding source = stored.coding();
        Coding wanted = source == null ? null : CodingPolicy.choose(source, request);
        if (wanted == null || wanted == source) {
            replyAsStored(copy, status, nowMillis);
            return;
        }
        CompletableFuture<Optional<RecodedBody>> rendition =
                parts.renditions().recode(copy, wanted, route.maxBodyBytes());
        boolean needless = !rendition.isDone()
                && stored.body().size() > LARGEST_AWAITED_BYTES
                && AcceptEncoding.of(request).acceptable().contains(source);
        Parts.then(needless ? completedFuture(Optional.<RecodedBody>empty()) : rendition, exchange.loop(), made -> {
            if (made.isPresent()) {
                Body body = made.get().body();
                reply(copy, headFor(stored, made.get().head(), wanted, body.size()), body, status, nowMillis);
            } else if (source == Coding.IDENTITY) {
                replyAsStored(copy, status, nowMillis);
            } else {
                unreadable.run();
            }
        });
    }

    void problem(Problem problem, CacheStatus status) {
        Reply reply = Reply.of(
                problem, status, exchange.request().isHead(), parts.clock().wallMillis());
        report(status, problem.status(), reply.to(), true);
        exchange.reply(reply);
    }

    /** For an answer that comes part by part. */
    ResponseStream outflow() {
        return new ResponseStream(this, parts.transit());
    }

    /** The client left before its answer began. */
    void abandoned(CacheStatus status) {
        report(status, FetchListener.CLIENT_LEFT, 0, false);
    }

    void report(CacheStatus cacheStatus, int status, long bodyBytes, boolean failed) {
        if (!reported) {
            reported = true;
            parts.listener()
                    .answered(new CacheListener.Outcome(
                            exchange.request(),
                            route,
                            key,
                            envelope,
                            cacheStatus,
                            status,
                            bodyBytes,
                            failed,
                            startNanos,
                            parts.clock().nanos()));
        }
    }

    /** @param recoded the coding of the body, if Herdless made that */
    private EncodedHead headFor(Envelope stored, EncodedHead shared, @Nullable Coding recoded, int bodyBytes) {
        if (ownHead == null) {
            return shared;
        }
        ResponseHead head = CodingPolicy.completed(ownHead, bodyBytes, stored.coding() != null);
        return EncodedHead.of(recoded == null ? head : CodingPolicy.recoded(head, recoded, bodyBytes));
    }

    private void replyAsStored(CacheEntry copy, CacheStatus status, long nowMillis) {
        Envelope stored = copy.envelope();
        reply(copy, headFor(stored, stored.head(), null, stored.body().size()), stored.body(), status, nowMillis);
    }

    private void reply(CacheEntry copy, EncodedHead head, Body body, CacheStatus status, long nowMillis) {
        envelope = copy.envelope();
        parts.offHeap().hit(copy, body);
        Reply reply = Reply.to(exchange.request(), head, body, copy.freshness().ageSeconds(nowMillis), status);
        if (reply.to() - reply.from() <= LARGEST_QUEUED_BYTES) {
            report(status, reply.head().status(), reply.to() - reply.from(), false);
            exchange.reply(reply);
            return;
        }
        ResponseHead decoded = reply.head().decoded();
        ResponseStream outflow = outflow();
        exchange.listen(outflow);
        outflow.begin(decoded.with(decoded.fields().copy().add(Header.AGE, Long.toString(reply.ageSeconds()))), status);
        outflow.add(body, reply.from(), reply.to());
        outflow.end(new Fields());
    }
}
