package dev.herdless.origin.health;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import dev.herdless.origin.OriginRequest;
import java.util.HashSet;
import java.util.Set;

/**
 * The requests that one server has failed since it last gave a good answer.
 *
 * <p>A proxy cannot tell a failing server from one broken endpoint, or from one caller who is being rate limited. So
 * even a long run speaks only against requests like those in it: the same caller, on the same endpoint.
 */
public final class FailureStreak {
    public static final int SUSPICIOUS_LENGTH = 5;
    public static final int CONVINCING_TARGETS = 32;

    private static final int MAX_KINDS = 16_384;
    private static final long CALLER_FIELDS =
            FieldKind.CREDENTIAL.bit() | Header.mask(Header.HOST, Header.X_FORWARDED_FOR);

    private final Set<Integer> targets = new HashSet<>();
    private final Set<Integer> kinds = new HashSet<>();
    private long length;

    void add(OriginRequest request) {
        length++;
        if (!isConvincing()) {
            targets.add(request.target().hashCode());
        }
        if (kinds.size() == MAX_KINDS) {
            kinds.clear();
        }
        kinds.add(kind(request));
    }

    /** Long enough to prefer another server, which harms nobody. */
    boolean isSuspicious() {
        return length >= SUSPICIOUS_LENGTH;
    }

    /** Wide enough to hold requests back. */
    boolean isConvincing() {
        return targets.size() == CONVINCING_TARGETS;
    }

    boolean speaksAgainst(OriginRequest request) {
        return isConvincing() && kinds.contains(kind(request));
    }

    /** A hash of the caller and the endpoint. A path segment with a digit in it is taken for an item's id. */
    private static int kind(OriginRequest request) {
        int hash = request.method().hashCode();
        for (String segment : Syntax.before(request.target(), '?').split("/", -1)) {
            hash = 31 * hash + (segment.chars().anyMatch(Character::isDigit) ? 1 : segment.hashCode());
        }
        return 31 * hash + request.fields().hashOf(CALLER_FIELDS);
    }
}
