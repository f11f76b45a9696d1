package dev.herdless.http;

import java.util.OptionalLong;
import java.util.stream.Collectors;

/** A client's conditions, held against a stored answer's validators (RFC 9110 §13, RFC 9111 §4.3.2). */
public final class Validators {
    private static final long STRONG_DATE_MARGIN_MILLIS = 1000;

    private static final String RECODED_MARK = "~herdless";

    private Validators() {}

    public static boolean any(Fields answer) {
        return answer.has(Header.ETAG) || answer.has(Header.LAST_MODIFIED);
    }

    /** Whether the client already has this answer. */
    public static boolean notModified(Fields request, Fields answer) {
        String wanted = request.get(Header.IF_NONE_MATCH);
        if (wanted != null) {
            String etag = answer.get(Header.ETAG);
            return wanted.equals("*")
                    || wanted.equals(etag)
                    || (etag != null && Syntax.split(wanted, ',').stream().anyMatch(tag -> matchWeakly(tag, etag)));
        }
        OptionalLong since = HttpDate.parse(request.get(Header.IF_MODIFIED_SINCE));
        if (since.isEmpty()) {
            return false;
        }
        OptionalLong changed =
                HttpDate.parse(answer.get(answer.has(Header.LAST_MODIFIED) ? Header.LAST_MODIFIED : Header.DATE));
        return changed.isPresent() && changed.getAsLong() <= since.getAsLong();
    }

    /** Whether a part of this answer fits the parts that the client has: {@code If-Range} needs a strong match. */
    public static boolean rangeApplies(Fields request, Fields answer) {
        String condition = request.get(Header.IF_RANGE);
        if (condition == null) {
            return true;
        }
        if (condition.startsWith("\"")) {
            return condition.equals(answer.get(Header.ETAG));
        }
        OptionalLong modified = HttpDate.parse(condition);
        return modified.isPresent()
                && condition.equals(answer.get(Header.LAST_MODIFIED))
                && HttpDate.parse(answer.get(Header.DATE)).orElse(0)
                        >= modified.getAsLong() + STRONG_DATE_MARGIN_MILLIS;
    }

    public static boolean matchWeakly(String etag, String other) {
        return weak(withoutMark(etag)).equals(weak(withoutMark(other)));
    }

    /**
     * The entity tag for a body that Herdless has put into another coding. The bytes are not the origin's, so it is
     * weak (RFC 9110 §8.8.1). A tag that was strong gets a mark, by which any node can give the origin its own tag back.
     */
    public static String recoded(String etag) {
        if (etag.startsWith("W/")) {
            return etag;
        }
        int end = etag.length() - (etag.length() > 1 && etag.endsWith("\"") ? 1 : 0);
        return "W/" + etag.substring(0, end) + RECODED_MARK + etag.substring(end);
    }

    /** The reverse of {@link #recoded}, for a list of entity tags. */
    public static String asOfOrigin(String etags) {
        return etags.contains(RECODED_MARK)
                ? Syntax.split(etags, ',').stream().map(Validators::withoutMark).collect(Collectors.joining(", "))
                : etags;
    }

    private static String withoutMark(String etag) {
        String quote = etag.endsWith("\"") ? "\"" : "";
        return etag.startsWith("W/") && etag.endsWith(RECODED_MARK + quote)
                ? etag.substring(2, etag.length() - RECODED_MARK.length() - quote.length()) + quote
                : etag;
    }

    private static String weak(String etag) {
        return etag.startsWith("W/") ? etag : "W/" + etag;
    }
}
