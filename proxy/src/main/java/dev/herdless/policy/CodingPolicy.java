package dev.herdless.policy;

import dev.herdless.http.AcceptEncoding;
import dev.herdless.http.Coding;
import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Validators;
import dev.herdless.policy.route.Route;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides which content coding a client gets, and builds the head for each coding (RFC 9110 §8.4, §12.5.3). A negative
 * {@code bodyBytes} means that the body is still arriving, and that its length is not known.
 */
public final class CodingPolicy {
    /** A body no larger than this fits into one packet anyway. */
    private static final int MAX_UNCOMPRESSED_BYTES = 1024;

    private static final Pattern COMPRESSIBLE = Pattern.compile(
            "text/.*|.*[+/](json|xml|yaml)|application/(javascript|x-ndjson|jsonl|x-yaml|wasm|graphql.*)");
    /** Checksums and signatures of the body's exact bytes, which another coding would break. */
    private static final Set<String> INTEGRITY_FIELDS =
            Set.of("content-digest", "repr-digest", "digest", "content-md5", "signature");

    private CodingPolicy() {}

    /** The body's coding, if the body may be decoded and so can serve clients of every coding; else null. */
    public static @Nullable Coding readableCoding(Route route, ResponseHead head) {
        Fields fields = head.fields();
        if (!route.compress() || Directives.of(fields).has("no-transform") || fields.hasAnyOf(INTEGRITY_FIELDS)) {
            return null;
        }
        String coding = fields.get(Header.CONTENT_ENCODING);
        return coding == null ? Coding.IDENTITY : Coding.named(coding);
    }

    /** The body's coding, if other codings should be made from it; null if it is always sent as it is. */
    public static @Nullable Coding sourceCoding(Route route, ResponseHead head, long bodyBytes) {
        Coding coding = bodyBytes == 0 ? null : readableCoding(route, head);
        boolean notWorthCompressing = coding == Coding.IDENTITY
                && ((bodyBytes > 0 && bodyBytes <= MAX_UNCOMPRESSED_BYTES)
                        || !COMPRESSIBLE.matcher(head.mediaType()).matches());
        return notWorthCompressing ? null : coding;
    }

    /**
     * Picks the coding for a client. A body that the origin compressed is sent as it is to any client that accepts it.
     * A range is never taken from a body that Herdless compressed.
     */
    public static Coding choose(Coding source, Fields request) {
        AcceptEncoding accepted = AcceptEncoding.of(request);
        boolean mustNotCompress =
                request.has(Header.RANGE) || Directives.of(request).has("no-transform");
        if ((mustNotCompress || source != Coding.IDENTITY)
                && accepted.acceptable().contains(source)) {
            return source;
        }
        return mustNotCompress ? Coding.IDENTITY : accepted.best();
    }

    /**
     * The head to store. It has {@code Content-Length} and no {@code Age}.
     *
     * @param negotiated whether the body is offered in several codings, so that {@code Vary} must say so
     */
    public static ResponseHead completed(ResponseHead head, long bodyBytes, boolean negotiated) {
        Fields fields = head.fields().copy().remove(Header.AGE);
        if (negotiated && !fields.hasMember(Header.VARY, "accept-encoding")) {
            fields.append(Header.VARY, "Accept-Encoding");
        }
        return head.with(withLength(fields, head.mayHaveBody() ? bodyBytes : -1));
    }

    /** The head for a body that Herdless converted to this coding. */
    public static ResponseHead recoded(ResponseHead head, Coding coding, long bodyBytes) {
        Fields fields = withLength(head.fields().copy(), bodyBytes).remove(Header.CONTENT_ENCODING);
        if (coding != Coding.IDENTITY) {
            // A client that resumed this download would get the rest in another coding.
            fields.removeIf(name -> name.lowerCase().equals("accept-ranges"))
                    .add(Header.CONTENT_ENCODING, coding.token());
        }
        String etag = fields.get(Header.ETAG);
        return head.with(etag == null ? fields : fields.set(Header.ETAG, Validators.recoded(etag)));
    }

    private static Fields withLength(Fields fields, long bodyBytes) {
        return bodyBytes < 0
                ? fields.remove(Header.CONTENT_LENGTH)
                : fields.set(Header.CONTENT_LENGTH, Long.toString(bodyBytes));
    }
}
