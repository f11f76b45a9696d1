package dev.herdless.insight;

import com.github.benmanes.caffeine.cache.Cache;
import dev.herdless.http.Digest;
import dev.herdless.http.Request;
import dev.herdless.insight.advice.EarlyRefreshModel;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Route;
import dev.herdless.store.Envelope;
import java.util.Comparator;
import java.util.List;

/** How often the most wanted keys are asked for, estimated from samples. Not thread-safe. */
final class HotKeys {
    private static final int TRACKED = 2048;
    private static final int SHOWN = 10;
    private static final int SHOWN_TAGS = 4;
    private static final int MAX_TAG_LENGTH = 64;

    /** A request counts for 1/e as much after this long. */
    private static final double FADE_MILLIS = 30_000;

    /** @param weight of its requests, faded to {@code lastMillis} */
    private record Heat(
            Route route,
            String url,
            List<String> tags,
            Freshness freshness,
            long firstMillis,
            long lastMillis,
            double weight) {
        double weightAt(long nowMillis) {
            return weight * Math.exp(Math.min(0, lastMillis - nowMillis) / FADE_MILLIS);
        }

        /** A young key's weight has not had time to build up. */
        double perSecond(long nowMillis) {
            double ageMillis = Math.max(1000, nowMillis - firstMillis);
            return weightAt(nowMillis) * 1000 / (FADE_MILLIS * -Math.expm1(-ageMillis / FADE_MILLIS));
        }

        Report.HotKey shown(long nowMillis) {
            double rate = perSecond(nowMillis);
            if (freshness.isPinned()) {
                return new Report.HotKey(url, route.name(), tags, rate, null, null);
            }
            double left = (freshness.freshUntilMillis() - nowMillis) / 1e3;
            double beta = route.isStrict() ? 0 : route.lifetimes().beta();
            double lead = EarlyRefreshModel.of(rate, freshness).leadSeconds(beta);
            return new Report.HotKey(url, route.name(), tags, rate, left, Math.max(0, left - lead));
        }
    }

    private final Cache<Digest, Heat> keys = PerKeyState.bounded(TRACKED);

    /** @return the key's requests per second */
    double add(Route route, Request request, Envelope envelope, int weight, long atMillis) {
        Digest digest = envelope.key().digest();
        Heat before = keys.getIfPresent(digest);
        Heat heat = new Heat(
                route,
                before == null ? Display.url(route, envelope.key(), request) : before.url,
                envelope.tags().stream()
                        .limit(SHOWN_TAGS)
                        .map(tag -> Display.cut(tag, MAX_TAG_LENGTH))
                        .toList(),
                envelope.freshness(),
                before == null ? atMillis : before.firstMillis,
                atMillis,
                weight + (before == null ? 0 : before.weightAt(atMillis)));
        keys.put(digest, heat);
        return heat.perSecond(atMillis);
    }

    List<Report.HotKey> hottest(long nowMillis) {
        return keys.asMap().values().stream()
                .filter(heat -> nowMillis - heat.lastMillis < 2 * FADE_MILLIS)
                .sorted(Comparator.comparingDouble(heat -> -heat.weightAt(nowMillis)))
                .limit(SHOWN)
                .map(heat -> heat.shown(nowMillis))
                .toList();
    }
}
