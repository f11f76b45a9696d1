package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.FleetLog;
import dev.herdless.runtime.LogThrottle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the protocol's events to the log. Those that can repeat quickly are written at most once a minute. */
final class RedisLog implements FleetLog {
    private static final Logger LOG = LoggerFactory.getLogger(RedisLog.class);

    private final String displayUrl;
    private final LogThrottle breakerWarning = new LogThrottle();
    private final LogThrottle gapWarning = new LogThrottle();
    private final LogThrottle bugWarning = new LogThrottle();

    RedisLog(String displayUrl) {
        this.displayUrl = displayUrl;
    }

    @Override
    public void storeUsable() {
        LOG.info("Sharing through Redis at {}", displayUrl);
    }

    @Override
    public void storeUnusable(String cause) {
        LOG.warn("Redis at {} cannot be used, so this node serves alone: {}", displayUrl, cause);
    }

    @Override
    public void breakerOpened() {
        if (breakerWarning.isDue()) {
            LOG.warn("Redis is slower than its timeout, so this node serves alone until Redis recovers");
        }
    }

    @Override
    public void purgesMissed() {
        if (gapWarning.isDue()) {
            LOG.warn("Purges may have been missed, so each entry in memory is refreshed on its next hit");
        }
    }

    @Override
    public void bug(Throwable failure) {
        if (bugWarning.isDue()) {
            LOG.error("Unexpected error while using Redis; the operation went on without it", failure);
        }
    }
}
