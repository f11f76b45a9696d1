package dev.herdless.insight.shadow;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.cache.CacheListener.Shadowed;
import dev.herdless.http.Digest;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.CallerComparison;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Invalidation;
import dev.herdless.policy.Storability;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.key.Resources;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The simulated cache of shadow mode. It applies the real rules for keys and storage, but keeps only a checksum of each
 * body.
 *
 * <p>In shadow mode every request goes to the origin, so the true response is known even for a simulated hit. Comparing
 * it with the stored checksum shows whether the hit would have been out of date. Comparing it between clients, in
 * {@link CallerComparison}, shows whether sharing it would have been wrong.
 *
 * <p>A request that finds no fresh entry counts as a miss. Early refresh and stale windows are not simulated, because
 * they save clients from waiting but do not save the origin any request.
 *
 * <p>Not thread-safe.
 */
public final class ShadowCache {
    private static final int KEYS = 20_000;
    private static final int MAX_CODINGS = 4;

    /** What the cache would have done with a request. */
    public sealed interface Result {
        record Hit() implements Result {}

        record Stored(Key key, Freshness freshness) implements Result {}

        /** @param key null if the request would have bypassed the cache */
        record NotCached(@Nullable Key key, Reason reason) implements Result {}
    }

    /**
     * @param writes the number of writes that have invalidated the resource. An entry stored at a lower count is
     *     invalid
     */
    private record Resource(Vary vary, long writes) {
        static final Resource NEW = new Resource(Vary.NONE, 0);
    }

    /** A fingerprint of a response. Two can be compared only if they have the same content coding. */
    private record Content(String coding, long hash) {
        /** Returns null if the response is an error, or lacks the full body that the cache would have fetched. */
        static @Nullable Content of(Shadowed response) {
            ResponseHead head = response.head();
            if (response.request().isHead() || isPartial(head) || head.isOriginError()) {
                return null;
            }
            return new Content(
                    Display.truncate(Objects.toString(head.fields().get(Header.CONTENT_ENCODING), ""), 16),
                    response.checksum() ^ (response.bodyBytes() << 32) ^ ((long) head.status() << 54));
        }
    }

    /** One key's simulated entry, and the record of which clients got which bodies for that key. */
    private static final class Entry {
        final ShadowStats stats;
        final Map<String, CallerComparison> callersByCoding = new HashMap<>(2);

        @Nullable
        Freshness freshness;

        @Nullable
        Content content;

        long writes;

        Entry(ShadowStats stats) {
            this.stats = stats;
        }
    }

    private final Cache<Digest, Resource> resources = boundedCache();
    private final Cache<Digest, Entry> entries = boundedCache();
    private final Cache<Digest, Entry> withoutCredentials = boundedCache();

    public Result run(Shadowed response, long endNanos, long wallMillis, ShadowStats stats) {
        compareCredentialed(response, endNanos, stats);
        if (!(response.admission() instanceof Admission.Cacheable cacheable)) {
            stats.addMiss();
            invalidateIfWrite(response);
            return new Result.NotCached(null, ((Admission.Bypass) response.admission()).reason());
        }
        long nowMillis = Clock.toMillis(endNanos);
        Storability storability =
                storability(response, cacheable, new Arrival(nowMillis, wallMillis, response.elapsedMillis()));
        Resource resource = updateVary(cacheable.key(), storability);
        Key key = cacheable
                .key()
                .varying(resource.vary, cacheable.fields(), response.request().peer());
        Entry entry = entries.getIfPresent(key.digest());
        // An entry with other stats is left over from before a reload changed the route.
        entry = entry != null && entry.stats == stats ? entry : new Entry(stats);

        Content content = Content.of(response);
        boolean hit = entry.freshness != null
                && entry.writes == resource.writes
                && (entry.freshness.lifetimeMillis() > 0 || StoragePolicy.reusesNothing(response.route()))
                && nowMillis - response.elapsedMillis() < entry.freshness.freshUntilMillis();
        if (content != null && (hit || storability instanceof Storability.Storable)) {
            compareCallers(entry, stats.sharers, key, response, content, endNanos, hit);
        }
        if (hit) {
            Content stored = entry.content;
            boolean comparable = stored != null && content != null && stored.coding.equals(content.coding);
            stats.addHit(response.elapsedMillis(), comparable && !Objects.equals(stored, content));
            return new Result.Hit();
        }
        stats.addMiss();
        if (!(storability instanceof Storability.Storable storable)) {
            return new Result.NotCached(key, ((Storability.Unstorable) storability).reason());
        }
        entry.freshness = storable.freshness();
        entry.content = content;
        entry.writes = resource.writes;
        entries.put(key.digest(), entry);
        return new Result.Stored(key, storable.freshness());
    }

    /** Compares the callers whom their credentials keep apart, under the key that they would have without those. */
    private void compareCredentialed(Shadowed response, long endNanos, ShadowStats stats) {
        boolean keptApart = response.admission() instanceof Admission.Cacheable own
                ? own.key().audience() == Key.Audience.ONE_CALLER
                : ((Admission.Bypass) response.admission()).reason() == Reason.CREDENTIALS;
        Content content = Content.of(response);
        // A refusal would look like a body of the caller's own.
        if (!keptApart || content == null || response.head().status() / 100 != 2) {
            return;
        }
        Route route = response.route();
        Request sent = response.request();
        Request anonymous = sent.with(sent.target(), sent.fields().copy().removeIf(route.sharing()::isCredential));
        if (KeyPolicy.admit(route, anonymous) instanceof Admission.Cacheable shared) {
            Key key = shared.key()
                    .varying(Vary.of(response.head().fields().members(Header.VARY)), shared.fields(), sent.peer());
            Entry entry = withoutCredentials
                    .asMap()
                    .compute(
                            key.digest(),
                            (digest, known) -> known != null && known.stats == stats ? known : new Entry(stats));
            stats.addCredentialed();
            compareCallers(entry, stats.credentialed, key, response, content, endNanos, true);
        }
    }

    /** The cache fetches without validators or a range, so it would have got a 200 where this client got a 304 or 206. */
    private static Storability storability(Shadowed response, Admission.Cacheable cacheable, Arrival arrival) {
        ResponseHead head = isPartial(response.head())
                ? new ResponseHead(200, response.head().fields())
                : response.head();
        Request sent = response.request().with(response.request().target(), cacheable.fields());
        Storability storability = StoragePolicy.decide(response.route(), cacheable.key(), sent, head, arrival, false);
        if (storability instanceof Storability.Storable) {
            return response.bodyBytes() > response.route().maxBodyBytes()
                    ? new Storability.Unstorable(Reason.TOO_LARGE)
                    : storability;
        }
        return head.isOriginError() ? new Storability.Unstorable(Reason.ORIGIN_ERROR) : storability;
    }

    public static boolean isPartial(ResponseHead head) {
        return head.status() == 304 || head.status() == 206;
    }

    private static <V> Cache<Digest, V> boundedCache() {
        return Caffeine.newBuilder().maximumSize(KEYS).executor(Runnable::run).build();
    }

    private Resource updateVary(Key key, Storability storability) {
        Digest digest = key.resourceDigest();
        Resource known = Objects.requireNonNullElse(resources.getIfPresent(digest), Resource.NEW);
        if (storability instanceof Storability.Storable storable
                && !storable.vary().equals(known.vary)) {
            known = new Resource(storable.vary(), known.writes);
            resources.put(digest, known);
        }
        return known;
    }

    private void invalidateIfWrite(Shadowed response) {
        Request request = response.request();
        Route route = response.route();
        if (Invalidation.isWrite(route, request, false)
                && (route.isStrict() || response.head().status() < 400)) {
            for (String resource : Resources.withShorter(request.target())) {
                Digest digest = Digest.of(resource);
                Resource known = Objects.requireNonNullElse(resources.getIfPresent(digest), Resource.NEW);
                resources.put(digest, new Resource(known.vary, known.writes + 1));
            }
        }
    }

    private static void compareCallers(
            Entry entry,
            KeyFindings findings,
            Key key,
            Shadowed response,
            Content content,
            long endNanos,
            boolean hit) {
        if (entry.callersByCoding.size() == MAX_CODINGS && !entry.callersByCoding.containsKey(content.coding)) {
            return;
        }
        CallerComparison callers =
                entry.callersByCoding.computeIfAbsent(content.coding, coding -> new CallerComparison());
        CallerComparison.Finding before = callers.finding();
        long startNanos = endNanos - response.elapsedMillis() * 1_000_000;
        callers.add(
                CallerComparison.identify(response.route(), response.request()),
                content.hash,
                startNanos,
                endNanos,
                hit);
        if (callers.finding() != before) {
            findings.changed(Display.url(response.route(), key, response.request()), before, callers.finding());
        }
    }
}
