package dev.herdless.insight.advice;

import dev.herdless.http.CacheStatus;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.OriginLimits;
import dev.herdless.policy.route.Route;
import dev.herdless.store.Envelope;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Advises on a route's refresh settings, in two ways.
 *
 * <p>{@link #betaAdvice} is for refreshes that start too late. It keeps the latest sampled requests that found an
 * expired entry, takes the one with the median request rate as typical, and uses {@link EarlyRefreshModel} to find the
 * smallest beta that would refresh that key in time. If no beta would, it suggests a longer lifetime or a longer
 * stale-while-revalidate window instead.
 *
 * <p>{@link #ttlAdvice} is for refreshes that happen much more often than the responses change. It suggests a longer
 * lifetime.
 *
 * <p>Not thread-safe.
 */
public final class RefreshAnalysis {
    /** The longest lifetime or stale window that is ever suggested. */
    public static final long MAX_ADVISED_MILLIS = Duration.ofDays(1).toMillis();

    private static final int MIN_COMPARED = 20;
    private static final double MAX_CHANGED_SHARE = 0.2;
    private static final int MIN_LATE_SAMPLES = 10;
    private static final int LATE_SAMPLES = 64;
    private static final long LATE_MEMORY_MILLIS = Duration.ofHours(1).toMillis();

    /** Refreshes count as being in time if at most this share of them is late. */
    private static final double TOLERATED_LATE_SHARE = 0.01;

    private static final int MAX_BETA = 16;

    /**
     * An entry's full lifetime, its stale-while-revalidate window, and how far the origin lets settings extend them.
     */
    private record Lifetimes(long lifetimeMillis, long windowMillis, OriginLimits originLimits) {}

    /**
     * A request that found an expired entry.
     *
     * @param number its position in the count of the route's cached requests
     */
    private record LateRequest(
            EarlyRefreshModel model, Lifetimes lifetimes, boolean waited, int weight, long number, long atMillis) {}

    /**
     * The route's refreshes since it got its current settings.
     *
     * @param meanLifetimeMillis the mean lifetime of the entries that were refreshed
     */
    public record Totals(long unchanged, long changed, long meanLifetimeMillis, double meanFetchMillis) {}

    private final Route route;
    private final SlidingWindow<LateRequest> late = new SlidingWindow<>(LATE_SAMPLES);
    private Lifetimes longest = new Lifetimes(0, 0, new OriginLimits(0, false));
    private long requests;

    public RefreshAnalysis(Route route) {
        this.route = route;
    }

    /** @param perSecond the estimated request rate of the entry's key */
    public void add(CacheStatus status, Envelope envelope, double perSecond, int weight, long atMillis) {
        requests += weight;
        Freshness freshness = envelope.freshness();
        if (freshness.isPinned() || envelope.head().status() >= 400) {
            return;
        }
        if (wholeLifetimeMillis(freshness) > longest.lifetimeMillis) {
            longest = lifetimesOf(envelope);
        }
        boolean waited = status.disposition() == CacheStatus.Disposition.STALE && !status.isStale();
        if ((waited || (status.disposition().isHit() && status.isStale())) && freshness.lifetimeMillis() > 0) {
            late.add(new LateRequest(
                    EarlyRefreshModel.of(perSecond, freshness),
                    lifetimesOf(envelope),
                    waited,
                    weight,
                    requests,
                    atMillis));
        }
    }

    /**
     * Ignores late requests that the model does not predict, since they had another cause, such as a purge or a freeze.
     */
    public Optional<Advice> betaAdvice(long nowMillis) {
        double beta = route.lifetimes().beta();
        List<LateRequest> recent = late.stream()
                .filter(sample -> nowMillis - sample.atMillis < LATE_MEMORY_MILLIS)
                .filter(sample -> sample.model.probabilityLate(beta) > TOLERATED_LATE_SHARE)
                .sorted(Comparator.comparingDouble(sample -> sample.model.perSecond()))
                .toList();
        if (route.isStrict() || recent.size() < MIN_LATE_SAMPLES) {
            return Optional.empty();
        }
        LateRequest median = recent.get(recent.size() / 2);
        EarlyRefreshModel model = median.model;
        Lifetimes lifetimes = median.lifetimes;
        long waited = recent.stream()
                .filter(LateRequest::waited)
                .mapToLong(LateRequest::weight)
                .sum();
        long stale = recent.stream().mapToLong(LateRequest::weight).sum() - waited;
        long deltaMillis = Math.round(model.deltaSeconds() * 1e3);
        long requestsInPeriod =
                requests - recent.stream().mapToLong(LateRequest::number).min().orElseThrow() + 1;
        // Every route has some rarely requested keys that expire between requests. A few of those are no problem.
        if (beta > 0 && (double) (waited + stale) / (double) requestsInPeriod < TOLERATED_LATE_SHARE) {
            return Optional.empty();
        }
        String evidence =
                ("Of about %d recent requests, %d waited for an expired entry to be fetched again and %d got a"
                                + " stale response. A typical key among them has %s requests/s and a %d ms fetch.")
                        .formatted(requestsInPeriod, waited, stale, Display.number(model.perSecond()), deltaMillis);
        if (model.isOriginTooSlow()) {
            long seconds = (long) Math.ceil(4 * model.deltaSeconds());
            return longerLifetime(
                    Advice.Kind.BETA,
                    "lifetime",
                    evidence + " A fetch takes at least half of the lifetime, so no beta can start a refresh in time.",
                    lifetimes,
                    seconds * 1000);
        }
        for (int candidate = 1; candidate <= MAX_BETA; candidate *= 2) {
            if (model.probabilityLate(candidate) <= TOLERATED_LATE_SHARE) {
                return advice(
                        "beta",
                        evidence
                                + (" With a beta of %d instead of %s, refreshes would start about %s s before"
                                                + " expiry, and 99%% would finish in time.")
                                        .formatted(
                                                candidate,
                                                Display.number(beta),
                                                Display.number(model.leadSeconds(candidate))),
                        "beta: " + candidate);
            }
        }
        long window = Math.max(60_000, 10 * Math.max(lifetimes.lifetimeMillis, lifetimes.windowMillis));
        return waited <= stale || window > MAX_ADVISED_MILLIS || !lifetimes.originLimits.allowsStale()
                ? Optional.empty()
                : advice(
                        "stale_while_revalidate",
                        evidence + " These keys are requested too rarely for any beta to help. With a longer"
                                + " stale_while_revalidate, clients would not have to wait.",
                        "stale_while_revalidate: " + Display.duration(window));
    }

    public Optional<Advice> ttlAdvice(Totals totals) {
        long same = totals.unchanged;
        long compared = same + totals.changed;
        double changed = 1 - (double) same / compared;
        // A much shorter mean shows that the refreshes were of other responses than the long-lived ones, such as 404s
        // or responses that are always revalidated.
        boolean ofOneLifetime = totals.meanLifetimeMillis > 0.8 * longest.lifetimeMillis;
        if (compared < MIN_COMPARED || changed > MAX_CHANGED_SHARE || !ofOneLifetime || route.isStrict()) {
            return Optional.empty();
        }
        // Choose the factor so that at least about half of the refreshes would still find no change.
        int factor = changed <= 0.05 ? 10 : changed <= 0.1 ? 5 : 2;
        long savedFetches = compared - compared / factor;
        long longer = factor * longest.lifetimeMillis;
        String message = ("%s of %d refreshes changed nothing. A lifetime of %s instead of %s would have saved about %d"
                        + " of them and %s s of origin time. In return, a change could take as long as the new"
                        + " lifetime to reach clients.")
                .formatted(
                        Display.percent(same, compared),
                        compared,
                        Display.duration(longer),
                        Display.duration(longest.lifetimeMillis),
                        savedFetches,
                        Display.number(savedFetches * totals.meanFetchMillis / 1e3));
        return longerLifetime(Advice.Kind.TTL, "", message, longest, longer);
    }

    private Optional<Advice> advice(String subject, String message, String fix) {
        return Optional.of(new Advice(route.name(), Advice.Kind.BETA, subject, message, fix));
    }

    private Optional<Advice> longerLifetime(
            Advice.Kind kind, String subject, String message, Lifetimes lifetimes, long millis) {
        if (millis <= lifetimes.lifetimeMillis || millis > MAX_ADVISED_MILLIS) {
            return Optional.empty();
        }
        return Optional.of(
                lifetimes.originLimits.lifetimeMillis() >= millis
                        ? new Advice(route.name(), kind, subject, message, "ttl: " + Display.duration(millis))
                        : new Advice(
                                route.name(),
                                kind,
                                subject,
                                message + " The origin's Cache-Control limits the lifetime, so raise it at the origin.",
                                ""));
    }

    private Lifetimes lifetimesOf(Envelope envelope) {
        Freshness freshness = envelope.freshness();
        return new Lifetimes(
                wholeLifetimeMillis(freshness),
                freshness.staleWhileRevalidateMillis(),
                OriginLimits.of(route, envelope.head().decoded()));
    }

    /** The entry's lifetime, including the Age that the response already had when it arrived. */
    private long wholeLifetimeMillis(Freshness freshness) {
        Duration ttl = route.lifetimes().ttl();
        return Math.min(
                freshness.freshUntilMillis() - freshness.bornMillis(), ttl == null ? Long.MAX_VALUE : ttl.toMillis());
    }
}
