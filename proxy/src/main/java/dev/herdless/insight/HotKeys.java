package dev.herdless.insight;

import com.github.benmanes.caffeine.cache.Cache;
import dev.herdless.http.Digest;
import dev.herdless.http.Request;
import dev.herdless.insight.advice.EarlyRefreshModel;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.route.Route;
import dev.herdless.store.Envelope;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * Estimates the request rate of the most requested keys from samples, as an exponentially decaying sum of the samples'
 * weights. Not thread-safe.
 */
final class HotKeys {
    private static final int TRACKED_KEYS = 2048;
    private static final int REPORTED_KEYS = 10;
    private static final int REPORTED_TAGS = 4;
    private static final int MAX_TAG_LENGTH = 64;

    /** The time after which a sample's weight has decayed to 1/e. */
    private static final double DECAY_MILLIS = 30_000;

    /** @param weight the sum of the weights of the key's samples, decayed to {@code lastMillis} */
    private record KeyRate(
            Route route,
            Digest resource,
            String base,
            String url,
            List<String> tags,
            Freshness freshness,
            long firstMillis,
            long lastMillis,
            double weight) {
        double weightAt(long nowMillis) {
            return weight * Math.exp(Math.min(0, lastMillis - nowMillis) / DECAY_MILLIS);
        }

        /** Corrects for the key's age, because the sum of a recently seen key has not yet reached its steady level. */
        double perSecond(long nowMillis) {
            double ageMillis = Math.max(1000, nowMillis - firstMillis);
            return weightAt(nowMillis) * 1000 / (DECAY_MILLIS * -Math.expm1(-ageMillis / DECAY_MILLIS));
        }

        Report.HotKey report(long nowMillis) {
            double rate = perSecond(nowMillis);
            Double expiresIn = null;
            Double refreshIn = null;
            if (!freshness.isPinned()) {
                double beta = route.isStrict() ? 0 : route.lifetimes().beta();
                expiresIn = (freshness.freshUntilMillis() - nowMillis) / 1e3;
                refreshIn = Math.max(
                        0, expiresIn - EarlyRefreshModel.of(rate, freshness).leadSeconds(beta));
            }
            return new Report.HotKey(
                    resource.toString(),
                    base,
                    url,
                    Display.isExact(url),
                    route.name(),
                    tags,
                    rate,
                    expiresIn,
                    refreshIn);
        }
    }

    private final Cache<Digest, KeyRate> keys = PerKeyState.bounded(TRACKED_KEYS);

    /** Adds a sample, and returns the key's estimated requests per second. */
    double add(Route route, Request request, Envelope envelope, int weight, long atMillis) {
        Digest digest = envelope.key().digest();
        KeyRate before = keys.getIfPresent(digest);
        KeyRate keyRate = new KeyRate(
                route,
                envelope.key().resourceDigest(),
                Display.baseUrl(envelope.key()),
                before == null ? Display.url(route, envelope.key(), request) : before.url,
                envelope.tags().stream()
                        .limit(REPORTED_TAGS)
                        .map(tag -> Display.truncate(tag, MAX_TAG_LENGTH))
                        .toList(),
                envelope.freshness(),
                before == null ? atMillis : before.firstMillis,
                atMillis,
                weight + (before == null ? 0 : before.weightAt(atMillis)));
        keys.put(digest, keyRate);
        return keyRate.perSecond(atMillis);
    }

    List<Report.HotKey> hottest(long nowMillis, Predicate<Digest> isCached) {
        return keys.asMap().values().stream()
                .filter(keyRate -> nowMillis - keyRate.lastMillis < 2 * DECAY_MILLIS)
                .sorted(Comparator.comparingDouble(keyRate -> -keyRate.weightAt(nowMillis)))
                .filter(keyRate -> isCached.test(keyRate.resource))
                .limit(REPORTED_KEYS)
                .map(keyRate -> keyRate.report(nowMillis))
                .toList();
    }
}
