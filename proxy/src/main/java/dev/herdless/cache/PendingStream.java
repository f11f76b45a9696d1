package dev.herdless.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.cache.fill.FillRequest;
import dev.herdless.cache.fill.ResumedFetch;
import dev.herdless.cache.fill.StreamingResponse;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.AcceptEncoding;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Coding;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.CodingPolicy;
import dev.herdless.policy.Conditions;
import dev.herdless.policy.Conditions.Portion;
import dev.herdless.runtime.Clock;
import dev.herdless.store.GrowingBody;
import dev.herdless.store.Recoder;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a client begins to get a response whose body is still arriving, and then hands it to a {@link BodySender}.
 * Only the request's event loop uses it.
 *
 * <p>Most clients begin at once. Some would get a better response from the complete body, and wait a moment for it. Their
 * request stays with the flight meanwhile, so if the body ends or breaks off, they are served as after a quick fetch.
 */
final class PendingStream {
    /**
     * The wait for a body that could then be compressed, or have its length told. It covers TCP's delayed acknowledgement
     * of 40 ms, which holds up the body of an origin that writes its head separately.
     */
    private static final long BRIEF_WAIT_NANOS = MILLISECONDS.toNanos(60);

    /** The same, for a request that has waited for another's fetch already. That shows that the origin is slow. */
    private static final long WAITERS_WAIT_NANOS = MILLISECONDS.toNanos(3);

    /** The wait for a body that may yet turn out to be an error. */
    private static final long LONG_WAIT_NANOS = MILLISECONDS.toNanos(500);

    /** The wait for the length that a range such as {@code 100-} needs. Then it is ignored (RFC 9110 §14.2). */
    private static final long RANGE_WAIT_NANOS = MILLISECONDS.toNanos(10_000);

    record Factory(Recoder recoder, ResumedFetch.Factory resumedFetches, Clock clock) {}

    /** The waiting request. */
    interface Client {
        /** Whether it has a stale entry to fall back on, which it can get only as long as it has been sent nothing. */
        boolean hasFallback();

        /** The response begins now. Returns its {@code Cache-Status}. */
        CacheStatus beginning(StreamingResponse response);
    }

    private final Factory factory;
    private final Client client;
    private final Responder responder;
    private final Exchange exchange;
    private final Request request;
    private final FillRequest fill;
    private final StreamingResponse response;
    private final boolean own;

    private GrowingBody.Reader reader;
    private boolean decoding;
    private @Nullable ScheduledFuture<?> timer;

    /**
     * @param fill has this client's own request
     * @param own whether that is the request that the origin got
     */
    PendingStream(
            Factory factory,
            Client client,
            Responder responder,
            FillRequest fill,
            StreamingResponse response,
            GrowingBody.Reader reader,
            boolean own) {
        this.factory = factory;
        this.client = client;
        this.responder = responder;
        this.exchange = responder.exchange();
        this.request = exchange.request();
        this.fill = fill;
        this.response = response;
        this.reader = reader;
        this.own = own;
        reader.listen(this::tryToBegin);
    }

    boolean isOwn() {
        return own;
    }

    /** If the response cannot begin yet, this tries again whenever something changes. */
    void tryToBegin() {
        reader.requestNotice();
        boolean kept = response.body().isKept();
        boolean mustDecode = mustDecode(kept);
        if (response.body().isBrokenOff() || (kept ? !hasWaitedEnough() : mustDecode)) {
            return;
        }
        ResponseHead head = mustDecode ? CodingPolicy.recoded(head(), Coding.IDENTITY, -1) : head();
        Portion portion = Conditions.select(request, head, head.contentLength());
        if (portion == null && kept && hasWaited(RANGE_WAIT_NANOS)) {
            portion = new Portion(head, 0, Portion.END);
        }
        // The origin can send a later range sooner than a body that is not kept gets there.
        if (portion == null || (!kept && portion.from() > response.body().size())) {
            return;
        }
        if (mustDecode && portion.to() > 0) {
            readDecoded();
        }
        // Without a length, only the arrival of a range's last byte shows that there is such a range.
        boolean rangeExists =
                head.contentLength() >= 0 || portion.to() == Portion.END || reader.hasArrived(portion.to());
        GrowingBody.State state = reader.state();
        if (rangeExists && state != GrowingBody.State.LEFT_BEHIND && state != GrowingBody.State.BROKEN_OFF) {
            begin(head, portion);
        }
    }

    /** The response will not begin. */
    void cancel() {
        stopTimer();
        reader.close();
    }

    private boolean hasWaitedEnough() {
        // A body that stalls or breaks off soon after its head must not cost a client its stale entry.
        if (!request.isHead() && response.activeNanos() < LONG_WAIT_NANOS && client.hasFallback()) {
            return false;
        }
        return hasWaited(response.isJudged() ? waitForWholeBodyNanos() : LONG_WAIT_NANOS);
    }

    /** If not, it sets a timer for then. */
    private boolean hasWaited(long nanos) {
        long leftNanos =
                response.beganNanos() + nanos - exchange.loop().ticker().nanoTime();
        if (leftNanos > 0) {
            stopTimer();
            timer = exchange.loop().schedule(this::tryToBegin, leftNanos, NANOSECONDS);
        }
        return leftNanos <= 0;
    }

    private long waitForWholeBodyNanos() {
        Coding source = response.head().coding();
        boolean recodes = source != null && CodingPolicy.choose(source, request.fields()) != source;
        if (!Conditions.isPlain(request)) {
            return recodes || head().contentLength() < 0 ? BRIEF_WAIT_NANOS : 0;
        }
        return !recodes ? 0 : own ? BRIEF_WAIT_NANOS : WAITERS_WAIT_NANOS;
    }

    /** A body that is not kept goes to its requester as the origin sent it, as any response that is not stored does. */
    private boolean mustDecode(boolean kept) {
        Coding source = response.head().coding();
        return (kept || !own || decoding)
                && source != null
                && source != Coding.IDENTITY
                && !AcceptEncoding.of(request.fields()).acceptable().contains(source);
    }

    private void readDecoded() {
        if (!decoding) {
            decoding = true;
            GrowingBody.Reader decoded =
                    response.openDecoded(factory.recoder, fill.route().maxBodyBytes(), exchange.loop());
            reader.close();
            reader = decoded;
            reader.listen(this::tryToBegin);
            reader.requestNotice();
        }
    }

    private ResponseHead head() {
        ResponseHead ownHead = own ? response.ownHead() : null;
        return ownHead == null
                ? response.head().head().decoded()
                : CodingPolicy.completed(
                        ownHead, ownHead.contentLength(), response.head().coding() != null);
    }

    private void begin(ResponseHead whole, Portion portion) {
        stopTimer();
        CacheStatus status = client.beginning(response);
        long age = response.head().freshness().ageSeconds(factory.clock.millis());
        ResponseHead head = portion.head();
        ResponseStream stream = responder.newStream();
        stream.begin(head.with(head.fields().copy().add(Header.AGE, Long.toString(age))), status);
        reader.skipTo(portion.from());
        new BodySender(
                        exchange,
                        stream,
                        reader,
                        portion.to(),
                        sent -> response.body().isBrokenOff()
                                ? null
                                : factory.resumedFetches.resume(fill, whole, sent, exchange.loop()))
                .start();
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
