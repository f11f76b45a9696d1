package dev.herdless.policy;

import dev.herdless.http.AcceptEncoding;
import dev.herdless.http.Coding;
import dev.herdless.http.Directives;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Validators;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which content coding a client gets, and what the head of each must say (RFC 9110 §8.4, §12.5.3). */
public final class CodingPolicy {
    /** A body no larger than this fits into one packet anyway. */
    private static final int LARGEST_LEFT_PLAIN_BYTES = 1024;

    private static final Pattern COMPRESSIBLE = Pattern.compile(
            "text/.*|.*[+/](json|xml|yaml)|application/(javascript|x-ndjson|jsonl|x-yaml|wasm|graphql.*)");
    /** Fields that vouch for the very bytes of the body. */
    private static final Set<String> SEALS =
            Set.of("content-digest", "repr-digest", "digest", "content-md5", "signature");

    private CodingPolicy() {}

    /** The body's coding, if this one answer may serve clients of every coding; else null. */
    public static @Nullable Coding readableCoding(Route route, ResponseHead head) {
        Fields fields = head.fields();
        if (!route.compress() || Directives.of(fields).has("no-transform") || fields.hasAnyOf(SEALS)) {
            return null;
        }
        String coding = fields.get(Header.CONTENT_ENCODING);
        return coding == null ? Coding.IDENTITY : Coding.named(coding);
    }

    /** The body's coding, if others are to be made from it; else null. */
    public static @Nullable Coding sourceCoding(Route route, ResponseHead head, int bodyBytes) {
        Coding coding = bodyBytes == 0 ? null : readableCoding(route, head);
        boolean leftPlain = coding == Coding.IDENTITY
                && (bodyBytes <= LARGEST_LEFT_PLAIN_BYTES
                        || !COMPRESSIBLE.matcher(head.mediaType()).matches());
        return leftPlain ? null : coding;
    }

    /** A body that the origin compressed is used as it is wherever it can be. Ranges never cut a coding made here. */
    public static Coding choose(Coding source, Fields request) {
        AcceptEncoding accepted = AcceptEncoding.of(request);
        boolean untouched = request.has(Header.RANGE) || Directives.of(request).has("no-transform");
        if ((untouched || source != Coding.IDENTITY) && accepted.acceptable().contains(source)) {
            return source;
        }
        return untouched ? Coding.IDENTITY : accepted.best();
    }

    /** The head for a body as it is kept: with its length, without {@code Age}, and varying by coding if it will. */
    public static ResponseHead completed(ResponseHead head, int bodyBytes, boolean negotiated) {
        Fields fields = head.fields().copy().remove(Header.AGE);
        if (negotiated && !fields.hasMember(Header.VARY, "accept-encoding")) {
            fields.append(Header.VARY, "Accept-Encoding");
        }
        return head.with(
                head.mayHaveBody()
                        ? fields.set(Header.CONTENT_LENGTH, Integer.toString(bodyBytes))
                        : fields.remove(Header.CONTENT_LENGTH));
    }

    /** The head for a coding made here. */
    public static ResponseHead recoded(ResponseHead head, Coding coding, int bodyBytes) {
        Fields fields = head.fields()
                .copy()
                .set(Header.CONTENT_LENGTH, Integer.toString(bodyBytes))
                .remove(Header.CONTENT_ENCODING);
        if (coding != Coding.IDENTITY) {
            // A download that is resumed would get its rest in another coding.
            fields.removeIf(name -> name.lowerCase().equals("accept-ranges"))
                    .add(Header.CONTENT_ENCODING, coding.token());
        }
        String etag = fields.get(Header.ETAG);
        return head.with(etag == null ? fields : fields.set(Header.ETAG, Validators.recoded(etag)));
    }
}
