package dev.herdless.insight;

import com.github.benmanes.caffeine.cache.Cache;
import dev.herdless.cache.CacheListener.Outcome;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Digest;
import dev.herdless.http.FieldName;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.KeyedFields;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Route;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs why clients miss a URL that was warmed, by comparing the key of the client's request with the keys that were
 * warmed. It logs header names, never their values. Not thread-safe.
 */
final class WarmMissLogger {
    private static final Logger LOG = LoggerFactory.getLogger(WarmMissLogger.class);
    private static final int URLS = 4096;

    /** One URL may be warmed for several hosts, variants or tenants. */
    private static final int KEYS_PER_URL = 16;

    /** Clients choose the header names, so cap the lines that they can cause. */
    private static final int LINES_PER_URL = 3;

    private static final int NAMES_PER_LINE = 8;

    private record Warmed(Set<Key> keys, Set<List<String>> logged) {}

    private final Cache<Digest, Warmed> byUrl = PerKeyState.bounded(URLS);
    private boolean nothingWarmed = true;

    void warmed(Route route, Request request, Key key) {
        nothingWarmed = false;
        Set<Key> keys = byUrl.get(urlOf(route, request), url -> new Warmed(new HashSet<>(), new HashSet<>())).keys;
        if (keys.size() < KEYS_PER_URL) {
            keys.add(key);
        }
    }

    void add(Outcome outcome) {
        Request request = outcome.request();
        CacheStatus status = outcome.cacheStatus();
        if (nothingWarmed || status.disposition().isHit() || !request.method().equals(HttpMethod.GET)) {
            return;
        }
        Warmed warmed = byUrl.getIfPresent(urlOf(outcome.route(), request));
        if (warmed == null || warmed.logged.size() == LINES_PER_URL) {
            return;
        }
        Admission admission = KeyPolicy.admit(outcome.route(), request);
        warmed.keys.stream()
                .map(key -> causes(key, admission, request))
                .min(Comparator.comparingInt(List::size))
                .filter(causes -> !causes.isEmpty() && warmed.logged.add(causes))
                .ifPresent(causes -> LOG.warn(
                        "A client missed the warmed {} because of its {}. Warm the URL the way clients request it. If"
                                + " a header never changes the response, add it to key.ignore_headers.",
                        Display.url(request.target()),
                        String.join(", ", causes)));
    }

    /** The parts of the request that make its key differ from the warmed one, or that make it bypass the cache. */
    private static List<String> causes(Key warmed, Admission admission, Request request) {
        if (!(admission instanceof Admission.Cacheable cacheable)) {
            return admission instanceof Admission.Bypass bypass && bypass.reason() == Reason.CREDENTIALS
                    ? List.of(Display.truncate(bypass.cause(), 64) + " (a credential)")
                    : List.of();
        }
        Key key = cacheable.key();
        List<String> causes = new ArrayList<>();
        if (key.secure() != warmed.secure()) {
            causes.add("scheme (X-Forwarded-Proto is accepted only from trusted_proxies)");
        }
        if (!key.host().equals(warmed.host())) {
            causes.add("Host or X-Forwarded-Host and -Port");
        }

        Stream.concat(
                        KeyedFields.between(warmed, key.with(Preferences.NONE)).stream(),
                        warmed.vary().namesThatDiffer(warmed.selection(), cacheable.fields(), request.peer()).stream())
                .distinct()
                .limit(NAMES_PER_LINE)
                .map(name -> Display.truncate(asSpelledInRequest(name, request), 64))
                .forEach(causes::add);
        return causes;
    }

    private static String asSpelledInRequest(String lowerCaseName, Request request) {
        return request.fields()
                .names()
                .filter(name -> name.lowerCase().equals(lowerCaseName))
                .map(FieldName::toString)
                .findFirst()
                .orElse(lowerCaseName);
    }

    private static Digest urlOf(Route route, Request request) {
        return Digest.of(KeyPolicy.keyedTarget(route.sharing(), request.target()));
    }
}
