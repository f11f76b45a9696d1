package dev.herdless.policy;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Problem;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the origin is told of the way that a request came (RFC 9110 §7.6, RFC 7239). */
public final class Forwarding {
    private final String pseudonym;
    private final String viaHttp11;

    /** @param pseudonym this node's name in {@code Via}, by which it knows a request that has come round again */
    public Forwarding(String pseudonym) {
        this.pseudonym = pseudonym;
        this.viaHttp11 = "1.1 " + pseudonym;
    }

    /** Why the request must go no further, if it must not. */
    public @Nullable Problem refusal(Request request) {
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
     * A copy of the fields with this hop added. Any forwarding fields among them are from a trusted proxy. If that
     * proxy writes only {@code Forwarded} or only {@code X-Forwarded-*}, so does this one: starting the other kind
     * here would tell the origin a second, wrong story.
     */
    public Fields toOrigin(Request request, Fields fields) {
        Fields sent = fields.copy()
                .append(Header.VIA, request.version().equals("1.1") ? viaHttp11 : request.version() + " " + pseudonym);
        String scheme = request.secure() ? "https" : "http";
        boolean standard = fields.has(Header.FORWARDED);
        boolean customary = fields.has(Header.X_FORWARDED_FOR)
                || fields.has(Header.X_FORWARDED_HOST)
                || fields.has(Header.X_FORWARDED_PROTO);
        if (customary || !standard) {
            sent.append(Header.X_FORWARDED_FOR, request.peer());
            if (!fields.has(Header.X_FORWARDED_HOST)) {
                sent.add(Header.X_FORWARDED_HOST, request.host());
            }
            if (!fields.has(Header.X_FORWARDED_PROTO)) {
                sent.add(Header.X_FORWARDED_PROTO, scheme);
            }
        }
        if (standard || !customary) {
            String caller = request.peer().indexOf(':') < 0 ? request.peer() : "\"[" + request.peer() + "]\"";
            sent.append(Header.FORWARDED, "for=" + caller + ";host=\"" + request.host() + "\";proto=" + scheme);
        }
        long forwardsLeft = forwardsLeft(request);
        return forwardsLeft > 0 ? sent.set(Header.MAX_FORWARDS, Long.toString(forwardsLeft - 1)) : sent;
    }

    /** What a {@code Forwarded} line says of the address that was asked for, apart from who asked. */
    static String withoutCallers(String forwarded) {
        List<String> hops = Syntax.split(forwarded, ',').stream()
                .map(hop -> Syntax.split(hop, ';').stream()
                        .filter(pair ->
                                !pair.regionMatches(true, 0, "for=", 0, 4) && !pair.regionMatches(true, 0, "by=", 0, 3))
                        .collect(Collectors.joining(";")))
                .toList();
        return hops.stream().allMatch(String::isEmpty) ? "" : String.join(",", hops);
    }

    private static long forwardsLeft(Request request) {
        boolean counts = request.fields().has(Header.MAX_FORWARDS)
                && (request.method().equals(HttpMethod.TRACE)
                        || request.method().equals(HttpMethod.OPTIONS));
        return counts ? Syntax.number(request.fields().get(Header.MAX_FORWARDS)) : Syntax.NOT_A_NUMBER;
    }
}
