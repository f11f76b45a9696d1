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

/**
 * The rules for conditional and range requests.
 *
 * <p>A fill (a fetch for the cache) serves many clients, so it asks the origin for the whole response, without any one
 * client's conditions or range. Each client's 304, 206 or 416 is then made here from that response.
 */
public final class Conditions {
    private static final long CLIENT_CONDITIONS =
            Header.mask(Header.IF_NONE_MATCH, Header.IF_MODIFIED_SINCE, Header.RANGE, Header.IF_RANGE);
    private static final long UPLOAD_FIELDS = Header.mask(Header.EXPECT, Header.CONTENT_LENGTH, Header.TRAILER);
    /** They describe the stored bytes, which a 304 does not change (RFC 9111 §3.2). */
    private static final long STORED_BODY_FIELDS =
            Header.mask(Header.CONTENT_LENGTH, Header.CONTENT_ENCODING, Header.CONTENT_RANGE);

    private static final long CONTENT_FIELDS =
            STORED_BODY_FIELDS | Header.mask(Header.CONTENT_TYPE, Header.CONTENT_LANGUAGE);

    private static final List<String> SECURITY_POLICIES =
            List.of("content-security-policy", "content-security-policy-report-only");

    private Conditions() {}

    /** Whether a 304 could renew this stored response. */
    public static boolean canRevalidate(ResponseHead stored) {
        return stored.status() == 200 && !hasNonce(stored.fields());
    }

    /** Whether the client asks for the whole response, as a fill does. */
    public static boolean isPlain(Request request) {
        return !request.fields().hasAny(CLIENT_CONDITIONS) && !request.isHead();
    }

    /**
     * Turns a client's fields into those of a fill, in place. The stored entry's validators, if there are any, replace
     * the client's own.
     */
    public static Fields forFill(Fields sent, @Nullable Fields stored) {
        sent.removeAll(CLIENT_CONDITIONS | UPLOAD_FIELDS);
        String etag = stored == null ? null : stored.get(Header.ETAG);
        String modified = stored == null ? null : stored.get(Header.LAST_MODIFIED);
        if (etag != null) {
            sent.add(Header.IF_NONE_MATCH, etag);
        }
        return modified == null ? sent : sent.add(Header.IF_MODIFIED_SINCE, modified);
    }

    /** The stored head, updated by a 304; null if the 304 is about another response (RFC 9111 §4.3.4). */
    public static @Nullable ResponseHead freshened(ResponseHead stored, Fields notModified) {
        String etag = notModified.get(Header.ETAG);
        String storedEtag = stored.fields().get(Header.ETAG);
        if ((etag != null && storedEtag != null && !Validators.matchWeakly(etag, storedEtag))
                || hasNonce(notModified)) {
            return null;
        }
        Fields updates = notModified.copy().removeAll(STORED_BODY_FIELDS);
        if (storedEtag != null) {
            // Origins weaken the ETag when they compress a body. A 304 has no body, so its ETag may differ in that.
            updates.remove(Header.ETAG);
        }
        Set<String> renewed = updates.names().map(FieldName::lowerCase).collect(Collectors.toSet());
        Fields fields = stored.fields().only(name -> !renewed.contains(name.lowerCase()));
        return stored.with(fields.addAll(updates));
    }

    /** The 304 to send if the client already has this response; else null (RFC 9110 §15.4.5). */
    public static @Nullable ResponseHead notModified(Request request, ResponseHead head) {
        boolean applies = head.status() / 100 == 2 && !request.method().equals(HttpMethod.POST);
        if (!applies || !Validators.notModified(request.fields(), head.fields())) {
            return null;
        }
        Fields fields = head.fields().copy().removeAll(CONTENT_FIELDS);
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

    /** A 416. It has none of the response's lifetime fields, or a downstream cache would store the error. */
    public static ResponseHead unsatisfiable(ResponseHead head, int bodyBytes) {
        Fields fields = head.fields().copy().removeAll(CONTENT_FIELDS | Expiry.FIELDS);
        return new ResponseHead(
                416, fields.add(Header.CONTENT_LENGTH, "0").add(Header.CONTENT_RANGE, "bytes */" + bodyBytes));
    }

    /**
     * A nonce in a Content-Security-Policy is also in the body's scripts, so head and body must come from one response.
     */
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
