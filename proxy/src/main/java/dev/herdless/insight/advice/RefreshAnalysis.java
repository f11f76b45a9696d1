package dev.herdless.insight.advice;

import dev.herdless.http.CacheStatus;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.OriginLimits;
import dev.herdless.policy.Route;
import dev.herdless.store.Envelope;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Whether a route's refreshes come too late, or more often than its answers change. Not thread-safe. */
public final class RefreshAnalysis {
    /** No lifetime or window longer than this is advised. */
    public static final long LONG_ENOUGH_MILLIS = Duration.ofDays(1).toMillis();

    private static final int MIN_COMPARED = 20;
    private static final double MAX_CHANGED_SHARE = 0.2;
    private static final int MIN_LATE_SAMPLES = 10;
    private static final int LATE_SAMPLES = 64;
    private static final long LATE_MEMORY_MILLIS = Duration.ofHours(1).toMillis();

    /** A refresh that is late less often than this is in time. */
    private static final double TOLERATED = 0.01;

    private static final int MAX_BETA = 16;

    /** A copy's whole lifetime and its window for revalidating, and how far settings can move them. */
    private record Terms(long lifetimeMillis, long windowMillis, OriginLimits leeway) {}

    /**
     * A request that met an expired copy.
     *
     * @param number among the route's cached requests
     */
    private record Late(EarlyRefreshModel odds, Terms terms, boolean waited, int weight, long number, long atMillis) {}

    /**
     * The route's refreshes since it got its current settings.
     *
     * @param meanLifetimeMillis the mean lifetime of the entries that were refreshed
     */
    public record Totals(long unchanged, long changed, long meanLifetimeMillis, double meanFetchMillis) {}

    private final Route route;
    private final SlidingWindow<Late> late = new SlidingWindow<>(LATE_SAMPLES);
    private Terms longest = new Terms(0, 0, new OriginLimits(0, false));
    private long requests;

    public RefreshAnalysis(Route route) {
        this.route = route;
    }

    /** @param perSecond the requests for its key */
    public void add(CacheStatus status, Envelope envelope, double perSecond, int weight, long atMillis) {
        requests += weight;
        Freshness copy = envelope.freshness();
        if (copy.isPinned() || envelope.head().status() >= 400) {
            return;
        }
        if (wholeLifetimeMillis(copy) > longest.lifetimeMillis) {
            longest = termsOf(envelope);
        }
        boolean waited = status.way() == CacheStatus.Way.STALE && !status.isStale();
        if ((waited || (status.way().isHit() && status.isStale())) && copy.lifetimeMillis() > 0) {
            late.add(new Late(
                    EarlyRefreshModel.of(perSecond, copy), termsOf(envelope), waited, weight, requests, atMillis));
        }
    }

    /** Requests that met an expired copy for another cause, such as a purge or a freeze, lead to no advice. */
    public Optional<Advice> betaAdvice(long nowMillis) {
        double beta = route.lifetimes().beta();
        List<Late> recent = late.stream()
                .filter(sample -> nowMillis - sample.atMillis < LATE_MEMORY_MILLIS)
                .filter(sample -> sample.odds.chanceLate(beta) > TOLERATED)
                .sorted(Comparator.comparingDouble(sample -> sample.odds.perSecond()))
                .toList();
        if (route.isStrict() || recent.size() < MIN_LATE_SAMPLES) {
            return Optional.empty();
        }
        Late median = recent.get(recent.size() / 2);
        EarlyRefreshModel odds = median.odds;
        Terms terms = median.terms;
        long waited =
                recent.stream().filter(Late::waited).mapToLong(Late::weight).sum();
        long stale = recent.stream().mapToLong(Late::weight).sum() - waited;
        long deltaMillis = Math.round(odds.deltaSeconds() * 1e3);
        long since = requests - recent.stream().mapToLong(Late::number).min().orElseThrow() + 1;
        // Every route has a tail of rarely wanted keys that expire unseen.
        if (beta > 0 && (double) (waited + stale) / (double) since < TOLERATED) {
            return Optional.empty();
        }
        String seen = ("Of about %d recent requests, %d waited for an expired entry to be fetched again and %d got a"
                        + " stale response. A typical key among them has %s requests/s and a %d ms fetch.")
                .formatted(since, waited, stale, Display.number(odds.perSecond()), deltaMillis);
        if (odds.isOriginTooSlow()) {
            long seconds = (long) Math.ceil(4 * odds.deltaSeconds());
            return lengthen(
                    Advice.Kind.BETA,
                    "lifetime",
                    seen + " A fetch takes at least half of the lifetime, so no beta can start a refresh in time.",
                    terms,
                    seconds * 1000);
        }
        for (int better = 1; better <= MAX_BETA; better *= 2) {
            if (odds.chanceLate(better) <= TOLERATED) {
                return advice(
                        "beta",
                        seen
                                + (" With a beta of %d instead of %s, refreshes would start about %s s before"
                                                + " expiry, and 99%% would finish in time.")
                                        .formatted(
                                                better, Display.number(beta), Display.number(odds.leadSeconds(better))),
                        "beta: " + better);
            }
        }
        long window = Math.max(60_000, 10 * Math.max(terms.lifetimeMillis, terms.windowMillis));
        return waited <= stale || window > LONG_ENOUGH_MILLIS || !terms.leeway.allowsStale()
                ? Optional.empty()
                : advice(
                        "stale_while_revalidate",
                        seen + " These keys are requested too rarely for any beta to help. With a longer"
                                + " stale_while_revalidate, clients would not have to wait.",
                        "stale_while_revalidate: " + Display.duration(window));
    }

    public Optional<Advice> ttlAdvice(Totals totals) {
        long same = totals.unchanged;
        long compared = same + totals.changed;
        double changed = 1 - (double) same / compared;
        // Else the refreshes were of other answers, such as 404s or those that are always revalidated.
        boolean ofOneLifetime = totals.meanLifetimeMillis > 0.8 * longest.lifetimeMillis;
        if (compared < MIN_COMPARED || changed > MAX_CHANGED_SHARE || !ofOneLifetime || route.isStrict()) {
            return Optional.empty();
        }
        // So that about half of the refreshes, at the least, would still find no change.
        int times = changed <= 0.05 ? 10 : changed <= 0.1 ? 5 : 2;
        long calls = compared - compared / times;
        long longer = times * longest.lifetimeMillis;
        String message = ("%s of %d refreshes changed nothing. A lifetime of %s instead of %s would have saved about %d"
                        + " of them and %s s of origin time. In return, a change could take that long to"
                        + " reach clients.")
                .formatted(
                        Display.percent(same, compared),
                        compared,
                        Display.duration(longer),
                        Display.duration(longest.lifetimeMillis),
                        calls,
                        Display.number(calls * totals.meanFetchMillis / 1e3));
        return lengthen(Advice.Kind.TTL, "", message, longest, longer);
    }

    private Optional<Advice> advice(String subject, String message, String fix) {
        return Optional.of(new Advice(route.name(), Advice.Kind.BETA, subject, message, fix));
    }

    private Optional<Advice> lengthen(Advice.Kind kind, String subject, String message, Terms terms, long millis) {
        if (millis <= terms.lifetimeMillis || millis > LONG_ENOUGH_MILLIS) {
            return Optional.empty();
        }
        return Optional.of(
                terms.leeway.lifetimeMillis() >= millis
                        ? new Advice(route.name(), kind, subject, message, "ttl: " + Display.duration(millis))
                        : new Advice(
                                route.name(),
                                kind,
                                subject,
                                message + " The origin's Cache-Control limits the lifetime, so raise it at the origin.",
                                ""));
    }

    private Terms termsOf(Envelope envelope) {
        Freshness copy = envelope.freshness();
        return new Terms(
                wholeLifetimeMillis(copy),
                copy.staleWhileRevalidateMillis(),
                OriginLimits.of(route, envelope.head().decoded()));
    }

    /** With the Age that it came with. */
    private long wholeLifetimeMillis(Freshness copy) {
        Duration ttl = route.lifetimes().ttl();
        return Math.min(copy.freshUntilMillis() - copy.bornMillis(), ttl == null ? Long.MAX_VALUE : ttl.toMillis());
    }
}
