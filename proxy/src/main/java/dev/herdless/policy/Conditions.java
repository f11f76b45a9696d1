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
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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

    /** A head to send, and the bytes of the body from {@code from} up to {@code to}. */
    public record Portion(ResponseHead head, long from, long to) {
        /** The {@code to} of a body whose length is not known yet. */
        public static final long END = Long.MAX_VALUE;
    }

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

    /**
     * What this request gets of a response: all of it, its head, a 304, or a range.
     *
     * @param bodyBytes negative if the body is still arriving and its length is not known
     * @return null if that cannot be told without the length
     */
    public static @Nullable Portion select(Request request, ResponseHead head, long bodyBytes) {
        ResponseHead notModified = notModified(request, head);
        if (notModified != null) {
            return new Portion(notModified, 0, 0);
        }
        String range = request.fields().get(Header.RANGE);
        boolean applies = range != null
                && head.status() == 200
                && request.method().equals(HttpMethod.GET)
                && Validators.rangeApplies(request.fields(), head.fields());
        int size = bodyBytes < 0 ? Integer.MAX_VALUE : (int) bodyBytes;
        ByteRange selected = range != null && applies ? ByteRange.select(range, size) : new ByteRange.Whole();
        Portion whole = new Portion(head, 0, request.isHead() ? 0 : bodyBytes < 0 ? Portion.END : bodyBytes);
        if (selected instanceof ByteRange.Part part) {
            if (bodyBytes < 0 && part.to() == size) {
                // A 206 must name its last byte. A range that is the whole body can be a 200 instead.
                return part.from() == 0 ? whole : null;
            }
            return new Portion(partial(head, part, bodyBytes), part.from(), part.to());
        }
        if (selected instanceof ByteRange.Unsatisfiable) {
            return bodyBytes < 0 ? null : new Portion(unsatisfiable(head, size), 0, 0);
        }
        return whole;
    }

    /**
     * Whether the body of a second response may be sent under the head of the first. The caller must also compare the
     * bytes that it has sent already.
     */
    public static boolean canContinue(ResponseHead first, ResponseHead second) {
        String etag = first.fields().get(Header.ETAG);
        return first.status() == second.status()
                && (first.contentLength() < 0 || first.contentLength() == second.contentLength())
                && (etag == null
                        || Validators.matchWeakly(
                                etag, Objects.toString(second.fields().get(Header.ETAG), "")))
                && !hasNonce(first.fields())
                && Stream.of(
                                Header.CONTENT_TYPE,
                                Header.CONTENT_ENCODING,
                                Header.CONTENT_LANGUAGE,
                                Header.LAST_MODIFIED)
                        .allMatch(name -> first.fields()
                                .lines(name)
                                .equals(second.fields().lines(name)));
    }

    /** An unknown length is written as {@code *} (RFC 9110 §14.4). */
    private static ResponseHead partial(ResponseHead head, ByteRange.Part part, long bodyBytes) {
        String length = bodyBytes < 0 ? "*" : Long.toString(bodyBytes);
        Fields fields = head.fields()
                .copy()
                .set(Header.CONTENT_LENGTH, Integer.toString(part.to() - part.from()))
                .set(Header.CONTENT_RANGE, "bytes " + part.from() + "-" + (part.to() - 1) + "/" + length);
        return new ResponseHead(206, fields);
    }

    /** A 416. It has none of the response's lifetime fields, or a downstream cache would store the error. */
    private static ResponseHead unsatisfiable(ResponseHead head, int bodyBytes) {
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
