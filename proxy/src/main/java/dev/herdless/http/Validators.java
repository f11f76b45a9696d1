package dev.herdless.http;

import java.util.OptionalLong;

/** A client's conditions, held against a stored answer's validators (RFC 9110 §13, RFC 9111 §4.3.2). */
public final class Validators {
    private static final long STRONG_DATE_MARGIN_MILLIS = 1000;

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
        return weak(etag).equals(weak(other));
    }

    public static String weak(String etag) {
        return etag.startsWith("W/") ? etag : "W/" + etag;
    }
}
