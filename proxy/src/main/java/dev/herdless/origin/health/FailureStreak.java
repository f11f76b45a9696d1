package dev.herdless.origin.health;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import dev.herdless.origin.OriginRequest;
import java.util.HashSet;
import java.util.Set;

/**
 * The requests that one server has failed since its last good response. Guarded by the lock of {@link ServerHealth}.
 *
 * <p>A proxy cannot tell a failing server from one broken endpoint, or from one caller who is being rate limited. So
 * even a long streak holds back only requests like those that failed: from the same caller to the same endpoint.
 */
public final class FailureStreak {
    public static final int FAILURES_TO_SUSPECT = 5;
    public static final int TARGETS_TO_BACK_OFF = 32;

    private static final int MAX_SIGNATURES = 16_384;
    private static final long CALLER_FIELDS =
            FieldKind.CREDENTIAL.bit() | Header.mask(Header.HOST, Header.X_FORWARDED_FOR);

    private final Set<Integer> targets = new HashSet<>();
    private final Set<Integer> signatures = new HashSet<>();
    private long length;

    void add(OriginRequest request) {
        length++;
        if (!isWidespread()) {
            targets.add(request.target().hashCode());
        }
        if (signatures.size() == MAX_SIGNATURES) {
            signatures.clear();
        }
        signatures.add(signature(request));
    }

    /** Whether the streak is long enough to prefer another server. That harms nobody, so a few failures suffice. */
    boolean isLong() {
        return length >= FAILURES_TO_SUSPECT;
    }

    /** Whether so many different URLs have failed that requests may be rejected without being sent. */
    boolean isWidespread() {
        return targets.size() == TARGETS_TO_BACK_OFF;
    }

    boolean shouldReject(OriginRequest request) {
        return isWidespread() && signatures.contains(signature(request));
    }

    /** A hash of the caller and the endpoint. Path segments that contain a digit are taken for ids, and hash alike. */
    private static int signature(OriginRequest request) {
        int hash = request.method().hashCode();
        for (String segment : Syntax.before(request.target(), '?').split("/", -1)) {
            hash = 31 * hash + (segment.chars().anyMatch(Character::isDigit) ? 1 : segment.hashCode());
        }
        return 31 * hash + request.fields().hashOf(CALLER_FIELDS);
    }
}
