package dev.herdless.http;

import java.util.OptionalLong;
import java.util.stream.Collectors;

/** Checks a request's conditions against a stored response's validators (RFC 9110 §13, RFC 9111 §4.3.2). */
public final class Validators {
    private static final long STRONG_DATE_MARGIN_MILLIS = 1000;

    private static final String RECODED_MARK = "~herdless";

    private Validators() {}

    public static boolean any(Fields response) {
        return response.has(Header.ETAG) || response.has(Header.LAST_MODIFIED);
    }

    public static boolean hasStrongTag(Fields response) {
        String etag = response.get(Header.ETAG);
        return etag != null && !etag.startsWith("W/");
    }

    /** Whether the client already has this response. */
    public static boolean notModified(Fields request, Fields response) {
        String wanted = request.get(Header.IF_NONE_MATCH);
        if (wanted != null) {
            String etag = response.get(Header.ETAG);
            return wanted.equals("*")
                    || wanted.equals(etag)
                    || (etag != null && Syntax.split(wanted, ',').stream().anyMatch(tag -> matchWeakly(tag, etag)));
        }
        OptionalLong since = HttpDate.parse(request.get(Header.IF_MODIFIED_SINCE));
        if (since.isEmpty()) {
            return false;
        }
        OptionalLong changed =
                HttpDate.parse(response.get(response.has(Header.LAST_MODIFIED) ? Header.LAST_MODIFIED : Header.DATE));
        return changed.isPresent() && changed.getAsLong() <= since.getAsLong();
    }

    /** Whether {@code If-Range}, if present, allows a partial response. It requires a strong match. */
    public static boolean rangeApplies(Fields request, Fields response) {
        String condition = request.get(Header.IF_RANGE);
        if (condition == null) {
            return true;
        }
        if (condition.startsWith("\"")) {
            return condition.equals(response.get(Header.ETAG));
        }
        OptionalLong modified = HttpDate.parse(condition);
        return modified.isPresent()
                && condition.equals(response.get(Header.LAST_MODIFIED))
                && HttpDate.parse(response.get(Header.DATE)).orElse(0)
                        >= modified.getAsLong() + STRONG_DATE_MARGIN_MILLIS;
    }

    public static boolean matchWeakly(String etag, String other) {
        return weak(withoutMark(etag)).equals(weak(withoutMark(other)));
    }

    /**
     * The entity tag for a body that Herdless has converted to another coding. The bytes are not the origin's, so the
     * tag is weak (RFC 9110 §8.8.1). A strong tag also gets a marker, from which any node can restore the original tag
     * when it sends a request to the origin.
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
