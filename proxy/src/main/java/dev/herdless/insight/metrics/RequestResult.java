package dev.herdless.insight.metrics;

import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.cache.fill.FetchListener;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Reason;
import java.util.Locale;

/** How a request was served: the {@code result} of the metrics and the access log. */
public enum RequestResult {
    HIT,
    STALE,
    MISS,
    COLLAPSED,
    BYPASS,
    ERROR;

    private final String label = name().toLowerCase(Locale.ROOT);

    public static RequestResult of(Outcome outcome) {
        CacheStatus status = outcome.cacheStatus();
        if (outcome.failed()) {
            return ERROR;
        }
        if (status.isStale()) {
            return STALE;
        }
        if (status.disposition().isHit()) {
            return HIT;
        }
        if (status.reason() == Reason.ORIGIN_ERROR) {
            return ERROR;
        }
        if (status.collapsed() && outcome.status() != FetchListener.CLIENT_LEFT) {
            return COLLAPSED;
        }
        return status.disposition() == CacheStatus.Disposition.BYPASS ? BYPASS : MISS;
    }

    /** Whether the request was served without a successful origin request of its own. */
    boolean isFromCache() {
        return this == HIT || this == STALE || this == COLLAPSED;
    }

    public String label() {
        return label;
    }
}
