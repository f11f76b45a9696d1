package dev.herdless.insight.shadow;

import dev.herdless.http.Digest;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.policy.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which bodies one key gave to whom, to tell an answer that depends on its caller from one that changes with time.
 *
 * <p>With time, everyone moves from the old body to the new. So it speaks for the caller when one keeps getting its
 * body, both before and after another got a different one; and for time when one moves to a body that another has.
 * Only a request that began after another ended is known to be later. Not thread-safe.
 */
final class CallerComparison {
    enum Finding {
        NOT_COMPARED,
        SHARED,
        /** Callers got different bodies once or twice, as any change would bring about. */
        DIFFERED,
        /** Callers keep getting different bodies, and too few came back to show why. */
        UNCLEAR,
        PER_CALLER
    }

    private static final int REMEMBERED = 8;
    private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(5);
    private static final int MIN_PROOFS = 2;
    private static final int MIN_DISAGREEMENTS = 3;

    /** Standard or incidental headers that stay the same for one caller. */
    private static final Pattern TRAITS =
            Pattern.compile("accept|accept-language|user-agent|origin|.*-(client-?|real-|connecting-)ip(v6)?|.*-for");

    /** One caller's latest answers, which all had this body. */
    private record Run(long caller, long body, long firstEndNanos, long lastStartNanos, long lastEndNanos) {}

    /** The most recently seen last. */
    private final List<Run> runs = new ArrayList<>(2);

    /** A caller got its body again, after another got a different one. */
    private long proofs;
    /** A new caller got a body that had seemed to be over. */
    private long returns;
    /** A caller moved to a body that another had. */
    private long followings;

    private long agreements;
    private long disagreements;

    /** Equal for requests that an origin has no way to tell apart by who sent them. */
    static long identify(Route route, Request request) {
        StringBuilder traits = new StringBuilder(request.peer());
        Fields fields = request.fields();
        for (int i = 0; i < fields.size(); i++) {
            FieldName name = fields.name(i);
            if (name.kind() == FieldKind.CREDENTIAL
                    || name.kind() == FieldKind.FORWARDING
                    || route.sharing().credentialHeaders().contains(name.lowerCase())
                    || TRAITS.matcher(name.lowerCase()).matches()) {
                traits.append('\n').append(name.lowerCase()).append(':').append(fields.value(i));
            }
        }
        return Digest.of(traits.toString()).high();
    }

    /** @param wouldHit whether a cache would have answered with an earlier body */
    void add(long caller, long body, long startNanos, long endNanos, boolean wouldHit) {
        Run latest = runs.isEmpty() ? null : runs.get(runs.size() - 1);
        if (latest != null && latest.caller != caller) {
            if (latest.body == body) {
                agreements++;
            } else if (wouldHit) {
                disagreements++;
            }
        }
        int at = indexOf(caller);
        Run own = at < 0 ? null : runs.remove(at);
        if (own == null) {
            boolean returned = runs.stream()
                    .filter(run -> run.body == body)
                    .anyMatch(run -> runs.stream().anyMatch(other -> interleaves(run, startNanos, other)));
            returns += returned ? 1 : 0;
            makeRoom(endNanos);
        } else if (own.body != body) {
            followings += runs.stream().anyMatch(other -> other.body == body) ? 1 : 0;
        } else if (runs.subList(at, runs.size()).stream().anyMatch(other -> interleaves(own, startNanos, other))) {
            proofs++;
        }
        runs.add(new Run(caller, body, firstEndNanos(own, body, endNanos), startNanos, endNanos));
    }

    Finding finding() {
        if (proofs >= MIN_PROOFS && proofs > 3 * followings) {
            return Finding.PER_CALLER;
        }
        if (returns >= MIN_DISAGREEMENTS && returns > 3 * followings) {
            return Finding.UNCLEAR;
        }
        if (disagreements >= MIN_DISAGREEMENTS && disagreements > 3 * (agreements + followings)) {
            return Finding.UNCLEAR;
        }
        if (agreements > 0 || followings > 0) {
            return Finding.SHARED;
        }
        return disagreements > 0 ? Finding.DIFFERED : Finding.NOT_COMPARED;
    }

    /** Whether neither body can have been over before the other began. */
    private static boolean interleaves(Run own, long startNanos, Run other) {
        return other.body != own.body && own.firstEndNanos <= other.lastStartNanos && other.firstEndNanos <= startNanos;
    }

    private static long firstEndNanos(@Nullable Run own, long body, long endNanos) {
        return own != null && own.body == body ? own.firstEndNanos : endNanos;
    }

    private int indexOf(long caller) {
        int at = runs.size() - 1;
        while (at >= 0 && runs.get(at).caller != caller) {
            at--;
        }
        return at;
    }

    /** Among many callers, some must be remembered until they come back. So the newest goes, unless the oldest is idle. */
    private void makeRoom(long nowNanos) {
        if (runs.size() == REMEMBERED) {
            runs.remove(nowNanos - runs.get(0).lastEndNanos > IDLE_NANOS ? 0 : REMEMBERED - 1);
        }
    }
}
