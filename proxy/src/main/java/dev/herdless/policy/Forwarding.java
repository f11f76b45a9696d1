package dev.herdless.policy;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.HttpDate;
import dev.herdless.http.Problem;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import dev.herdless.http.Validators;
import dev.herdless.policy.key.PublicAddress;
import dev.herdless.policy.route.Route;
import io.netty.handler.codec.http.HttpMethod;
import org.jspecify.annotations.Nullable;

/** What changes in a request on its way to the origin, and in a response on its way back (RFC 9110 §7.6, RFC 7239). */
public final class Forwarding {
    private static final long EARLIER_HOPS = FieldKind.FORWARDING.bit() | Header.mask(Header.VIA);

    private record FirstHop(String peer, String host, boolean secure, String version, Fields fields) {
        boolean suits(Request request) {
            return peer.equals(request.peer())
                    && host.equals(request.host())
                    && secure == request.secure()
                    && version.equals(request.version());
        }
    }

    private final String pseudonym;

    /** Threads share it without locks. The worst result of a race is that an element is computed twice. */
    private final @Nullable FirstHop[] firstHops = new FirstHop[256];

    /** @param pseudonym this node's name in {@code Via}, by which it detects a request that has looped back to it */
    public Forwarding(String pseudonym) {
        this.pseudonym = pseudonym;
    }

    /** The error to respond with if the request must not be forwarded; else null. */
    public @Nullable Problem refusal(Route route, Request request) {
        if (!route.rewriting().isEmpty()) {
            if (route.rewriting().paths().mayEscape(request.target())) {
                return Problem.ofRequest(400, "The path has a segment that the origin could take for two dots.");
            }
            if (request.method().equals(HttpMethod.TRACE)
                    && !route.rewriting().requestHeaders().set().isEmpty()) {
                return Problem.ofRequest(405, "TRACE would show the headers that this proxy adds.");
            }
        }
        String via = request.fields().get(Header.VIA);
        if (via != null && via.contains(pseudonym)) {
            return new Problem(
                    Problem.Cause.PROXY_LOOP_DETECTED,
                    "The request came back to this proxy: its origin points at itself.");
        }
        return forwardsLeft(request) == 0
                ? Problem.ofRequest(405, "Max-Forwards ends the request at this proxy.")
                : null;
    }

    /**
     * The fields to send to the origin: the request's, with this hop added, and with the {@code Host} and the entity
     * tags that the origin knows.
     *
     * <p>Any forwarding fields still in the request come from a trusted proxy. If that proxy writes only
     * {@code Forwarded} or only {@code X-Forwarded-*}, so does Herdless. Starting the other kind here would give the
     * origin two lists of hops that disagree.
     */
    public Fields toOrigin(Request request) {
        Fields fields = request.fields();
        Fields sent = fields.hasAny(EARLIER_HOPS)
                ? addHop(fields.copy(), request)
                : fields.copy().addAll(firstHop(request));
        restoreEntityTags(sent, Header.IF_MATCH);
        restoreEntityTags(sent, Header.IF_NONE_MATCH);
        long forwardsLeft = forwardsLeft(request);
        return forwardsLeft > 0 ? sent.set(Header.MAX_FORWARDS, Long.toString(forwardsLeft - 1)) : sent;
    }

    /**
     * Prepares a response's head for the client, in place. It adds a missing {@code Date} (RFC 9110 §6.6.1), maps the
     * origin's URLs to the client's, and drops the headers that repeat what the configuration added to the request.
     */
    public static void toClient(Route route, Request request, ResponseHead head, long wallMillis) {
        Fields fields = head.fields();
        if (!fields.has(Header.DATE)) {
            fields.add(Header.DATE, HttpDate.format(wallMillis));
        }
        LinkMapping.toClient(route, request, fields);
        route.rewriting().requestHeaders().removeEchoes(fields);
    }

    /** What {@link #addHop} adds to a request that no proxy has forwarded. The last results are kept for their clients. */
    private Fields firstHop(Request request) {
        int slot = request.peer().hashCode() & (firstHops.length - 1);
        FirstHop known = firstHops[slot];
        if (known == null || !known.suits(request)) {
            Fields added = addHop(new Fields(), request);
            known = new FirstHop(request.peer(), request.host(), request.secure(), request.version(), added);
            firstHops[slot] = known;
        }
        return known.fields;
    }

    private Fields addHop(Fields sent, Request request) {
        Fields fields = request.fields();
        sent.append(Header.VIA, request.version() + " " + pseudonym);
        // The key holds the host that the client used. So the origin must see that host, and not one that a proxy in
        // front put in its place.
        PublicAddress client = PublicAddress.of(request);
        String host = client.hostHeader();
        String scheme = client.scheme();
        if (!host.equals(request.host())) {
            sent.set(Header.HOST, host);
        }
        boolean hasForwarded = fields.has(Header.FORWARDED);
        boolean hasXForwarded = fields.has(Header.X_FORWARDED_FOR)
                || fields.has(Header.X_FORWARDED_HOST)
                || fields.has(Header.X_FORWARDED_PROTO);
        if (hasXForwarded || !hasForwarded) {
            sent.append(Header.X_FORWARDED_FOR, request.peer());
            // A list of equal values has the same key as one value, and not every origin can read a list.
            if (client.consistent() || !fields.has(Header.X_FORWARDED_HOST)) {
                sent.set(Header.X_FORWARDED_HOST, host);
            }
            if (client.consistent() || !fields.has(Header.X_FORWARDED_PROTO)) {
                sent.set(Header.X_FORWARDED_PROTO, scheme);
            }
        }
        if (hasForwarded || !hasXForwarded) {
            String caller = request.peer().indexOf(':') < 0 ? request.peer() : "\"[" + request.peer() + "]\"";
            sent.append(Header.FORWARDED, "for=" + caller + ";host=\"" + host + "\";proto=" + scheme);
        }
        return sent;
    }

    private static void restoreEntityTags(Fields sent, Header condition) {
        String etags = sent.get(condition);
        if (etags != null) {
            sent.set(condition, Validators.asOfOrigin(etags));
        }
    }

    private static long forwardsLeft(Request request) {
        boolean counts = request.fields().has(Header.MAX_FORWARDS)
                && (request.method().equals(HttpMethod.TRACE)
                        || request.method().equals(HttpMethod.OPTIONS));
        return counts ? Syntax.number(request.fields().get(Header.MAX_FORWARDS)) : Syntax.NOT_A_NUMBER;
    }
}
