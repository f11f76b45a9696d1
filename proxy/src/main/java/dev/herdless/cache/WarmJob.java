package dev.herdless.cache;

import java.time.Duration;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A URL to fetch before clients ask for it. With neither {@code cron} nor {@code every}, it is fetched once at start.
 *
 * @param cron five fields, as in a crontab
 */
public record WarmJob(
        String url,
        Map<String, String> headers,
        @Nullable String cron,
        ZoneId zone,
        @Nullable Duration every,
        boolean pin) {}
