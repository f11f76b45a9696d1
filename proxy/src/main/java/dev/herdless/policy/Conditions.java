package dev.herdless.policy;

import dev.herdless.http.ByteRange;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Validators;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Conditional and partial requests: what a fill asks in their place, and what each client then gets. */
public final class Conditions {
    private static final long CLIENTS_OWN =
            Header.mask(Header.IF_NONE_MATCH, Header.IF_MODIFIED_SINCE, Header.RANGE, Header.IF_RANGE);
    private static final long OF_UPLOAD = Header.mask(Header.EXPECT, Header.CONTENT_LENGTH, Header.TRAILER);
    /** They describe the stored bytes, which a 304 does not change (RFC 9111 §3.2). */
    private static final long OF_STORED_BODY =
            Header.mask(Header.CONTENT_LENGTH, Header.CONTENT_ENCODING, Header.CONTENT_RANGE);

    private static final long OF_CONTENT = OF_STORED_BODY | Header.mask(Header.CONTENT_TYPE, Header.CONTENT_LANGUAGE);

    private static final List<String> SECURITY_POLICIES =
            List.of("content-security-policy", "content-security-policy-report-only");

    private Conditions() {}

    /** Whether a 304 could renew this stored response. */
    public static boolean canRevalidate(ResponseHead stored) {
        return stored.status() == 200 && !hasNonce(stored.fields());
    }

    /** Whether the client asks for the whole answer, as a fill does. */
    public static boolean isPlain(Request request) {
        return !request.fields().hasAny(CLIENTS_OWN) && !request.isHead();
    }

    /** Makes a client's fields those of a fill: with the stored copy's validators, if any, in place of its own. */
    public static Fields forFill(Fields sent, @Nullable Fields stored) {
        sent.removeAll(CLIENTS_OWN | OF_UPLOAD);
        String etag = stored == null ? null : stored.get(Header.ETAG);
        String modified = stored == null ? null : stored.get(Header.LAST_MODIFIED);
        if (etag != null) {
            sent.add(Header.IF_NONE_MATCH, etag);
        }
        return modified == null ? sent : sent.add(Header.IF_MODIFIED_SINCE, modified);
    }

    /** The stored head as a 304 leaves it; null if the 304 is about another answer (RFC 9111 §4.3.4). */
    public static @Nullable ResponseHead freshened(ResponseHead stored, Fields notModified) {
        String etag = notModified.get(Header.ETAG);
        String storedEtag = stored.fields().get(Header.ETAG);
        if ((etag != null && storedEtag != null && !Validators.matchWeakly(etag, storedEtag))
                || hasNonce(notModified)) {
            return null;
        }
        Fields news = notModified.copy().removeAll(OF_STORED_BODY);
        if (storedEtag != null) {
            // Origins weaken the tag of a body that they compress, but not in a 304, which has none.
            news.remove(Header.ETAG);
        }
        Set<String> renewed = news.names().map(FieldName::lowerCase).collect(Collectors.toSet());
        Fields fields = stored.fields().only(name -> !renewed.contains(name.lowerCase()));
        return stored.with(fields.addAll(news));
    }

    /** The 304 that stands for this answer, if the client already has it (RFC 9110 §15.4.5). */
    public static @Nullable ResponseHead notModified(Request request, ResponseHead head) {
        boolean applies = head.status() / 100 == 2 && !request.method().equals(HttpMethod.POST);
        if (!applies || !Validators.notModified(request.fields(), head.fields())) {
            return null;
        }
        Fields fields = head.fields().copy().removeAll(OF_CONTENT);
        // The client's body may be from another fetch with the same entity tag, and so have another nonce.
        return new ResponseHead(
                304, hasNonce(fields) ? fields.removeIf(name -> SECURITY_POLICIES.contains(name.lowerCase())) : fields);
    }

    public static ByteRange range(Request request, ResponseHead head, int bodyBytes) {
        String range = request.fields().get(Header.RANGE);
        boolean applies = head.status() == 200 && request.method().equals(HttpMethod.GET);
        return range != null && applies && Validators.rangeApplies(request.fields(), head.fields())
                ? ByteRange.select(range, bodyBytes)
                : new ByteRange.Whole();
    }

    public static ResponseHead partial(ResponseHead head, ByteRange.Part part, int bodyBytes) {
        Fields fields = head.fields()
                .copy()
                .set(Header.CONTENT_LENGTH, Integer.toString(part.to() - part.from()))
                .set(Header.CONTENT_RANGE, "bytes " + part.from() + "-" + (part.to() - 1) + "/" + bodyBytes);
        return new ResponseHead(206, fields);
    }

    /** Without the answer's lifetime, which a cache further on must not give to this error. */
    public static ResponseHead unsatisfiable(ResponseHead head, int bodyBytes) {
        Fields fields = head.fields().copy().removeAll(OF_CONTENT | Expiry.FIELDS);
        return new ResponseHead(
                416, fields.add(Header.CONTENT_LENGTH, "0").add(Header.CONTENT_RANGE, "bytes */" + bodyBytes));
    }

    /** A nonce in a security policy is also in the body's scripts, so the two must come from one response. */
    private static boolean hasNonce(Fields fields) {
        for (int i = 0; i < fields.size(); i++) {
            if (SECURITY_POLICIES.contains(fields.name(i).lowerCase())
                    && fields.value(i).toLowerCase(Locale.ROOT).contains("'nonce-")) {
                return true;
            }
        }
        return false;
    }
}
