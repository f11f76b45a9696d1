package dev.herdless.warm;

import dev.herdless.http.Url;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Locale;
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
        boolean pin) {
    public static final String NEEDS_HOST =
            "has no host, and entries are kept by host; give it as clients ask for it, as in http://api.example.com/charts";

    /**
     * The {@code Host} header, else the URL's host. If it is empty, the job would fill an entry that no client uses.
     */
    public static String hostOf(Url url, Map<String, String> headers) {
        return headers.entrySet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase("Host"))
                .map(header -> header.getValue().toLowerCase(Locale.ROOT))
                .findFirst()
                .orElse(url.host());
    }
}
