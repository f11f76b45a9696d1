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
import dev.herdless.policy.Admission;
import dev.herdless.policy.Arrival;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Invalidation;
import dev.herdless.policy.Key;
import dev.herdless.policy.Resources;
import dev.herdless.policy.Route;
import dev.herdless.policy.Storability;
import dev.herdless.policy.StoragePolicy;
import dev.herdless.runtime.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Shadow mode's cache: the real rules for keys and storing, with a checksum in the place of each body. A request that
 * finds no fresh copy counts as a miss, since early refresh and stale windows spare clients and not the origin.
 * Not thread-safe.
 */
public final class ShadowCache {
    private static final int KEYS = 20_000;
    private static final int MAX_CODINGS = 4;

    /** What the cache would have done with a request. */
    public sealed interface Fate {
        record Hit() implements Fate {}

        record Stored(Key key, Freshness freshness) implements Fate {}

        /** @param key null if the request would have bypassed the cache */
        record NotCached(@Nullable Key key, Reason reason) implements Fate {}
    }

    /** @param writes counts those that voided it */
    private record Resource(Vary vary, long writes) {
        static final Resource NEW = new Resource(Vary.NONE, 0);
    }

    /** Bodies can be compared only within one coding. */
    private record Content(String coding, long hash) {
        /** Null if the answer does not show the body that a fill would have got, or is an error. */
        static @Nullable Content of(Shadowed answer) {
            ResponseHead head = answer.head();
            if (answer.request().isHead() || isPartial(head) || head.isOriginError()) {
                return null;
            }
            return new Content(
                    Display.cut(Objects.toString(head.fields().get(Header.CONTENT_ENCODING), ""), 16),
                    answer.checksum() ^ (answer.bodyBytes() << 32) ^ ((long) head.status() << 54));
        }
    }

    /** One key's copy, and who got what under it. */
    private static final class Slot {
        final ShadowStats score;
        final Map<String, CallerComparison> callersByCoding = new HashMap<>(2);

        @Nullable
        Freshness freshness;

        @Nullable
        Content content;

        long writes;

        Slot(ShadowStats score) {
            this.score = score;
        }
    }

    private final Cache<Digest, Resource> resources = boundedCache();
    private final Cache<Digest, Slot> slots = boundedCache();

    public Fate run(Shadowed answer, long endNanos, long wallMillis, ShadowStats score) {
        if (!(answer.admission() instanceof Admission.Cacheable admitted)) {
            score.addPassed();
            noteIfWrite(answer);
            return new Fate.NotCached(null, ((Admission.Bypass) answer.admission()).reason());
        }
        long nowMillis = Clock.toMillis(endNanos);
        Storability verdict = judge(answer, admitted, new Arrival(nowMillis, wallMillis, answer.elapsedMillis()));
        Resource resource = learn(admitted.key(), verdict);
        Key key = admitted.key()
                .varying(resource.vary, admitted.fields(), answer.request().peer());
        Slot slot = slots.getIfPresent(key.digest());
        slot = slot != null && slot.score == score ? slot : new Slot(score);

        Content content = Content.of(answer);
        boolean hit = slot.freshness != null
                && slot.writes == resource.writes
                && (slot.freshness.lifetimeMillis() > 0 || StoragePolicy.reusesNothing(answer.route()))
                && nowMillis - answer.elapsedMillis() < slot.freshness.freshUntilMillis();
        if (content != null && (hit || verdict instanceof Storability.Storable)) {
            compareCallers(slot, key, answer, content, endNanos, hit);
        }
        if (hit) {
            Content held = slot.content;
            boolean comparable = held != null && content != null && held.coding.equals(content.coding);
            score.addHit(answer.elapsedMillis(), comparable && !Objects.equals(held, content));
            return new Fate.Hit();
        }
        score.addPassed();
        if (!(verdict instanceof Storability.Storable storable)) {
            return new Fate.NotCached(key, ((Storability.Unstorable) verdict).reason());
        }
        slot.freshness = storable.freshness();
        slot.content = content;
        slot.writes = resource.writes;
        slots.put(key.digest(), slot);
        return new Fate.Stored(key, storable.freshness());
    }

    /** A fill sends no validator and no range, so it would have got a 200 where this client got a 304 or a 206. */
    private static Storability judge(Shadowed answer, Admission.Cacheable admitted, Arrival arrival) {
        ResponseHead head =
                isPartial(answer.head()) ? new ResponseHead(200, answer.head().fields()) : answer.head();
        Request sent = answer.request().with(answer.request().target(), admitted.fields());
        Storability verdict = StoragePolicy.decide(answer.route(), admitted.key(), sent, head, arrival, false);
        if (verdict instanceof Storability.Storable) {
            return answer.bodyBytes() > answer.route().maxBodyBytes()
                    ? new Storability.Unstorable(Reason.TOO_LARGE)
                    : verdict;
        }
        return head.isOriginError() ? new Storability.Unstorable(Reason.ORIGIN_ERROR) : verdict;
    }

    public static boolean isPartial(ResponseHead head) {
        return head.status() == 304 || head.status() == 206;
    }

    private static <V> Cache<Digest, V> boundedCache() {
        return Caffeine.newBuilder().maximumSize(KEYS).executor(Runnable::run).build();
    }

    private Resource learn(Key key, Storability verdict) {
        Digest digest = key.resourceDigest();
        Resource known = Objects.requireNonNullElse(resources.getIfPresent(digest), Resource.NEW);
        if (verdict instanceof Storability.Storable storable && !storable.vary().equals(known.vary)) {
            known = new Resource(storable.vary(), known.writes);
            resources.put(digest, known);
        }
        return known;
    }

    private void noteIfWrite(Shadowed answer) {
        Request request = answer.request();
        Route route = answer.route();
        if (Invalidation.isWrite(route, request, false)
                && (route.isStrict() || answer.head().status() < 400)) {
            for (String resource : Resources.withShorter(request.target())) {
                Digest digest = Digest.of(resource);
                Resource known = Objects.requireNonNullElse(resources.getIfPresent(digest), Resource.NEW);
                resources.put(digest, new Resource(known.vary, known.writes + 1));
            }
        }
    }

    private static void compareCallers(
            Slot slot, Key key, Shadowed answer, Content content, long endNanos, boolean hit) {
        if (slot.callersByCoding.size() == MAX_CODINGS && !slot.callersByCoding.containsKey(content.coding)) {
            return;
        }
        CallerComparison callers =
                slot.callersByCoding.computeIfAbsent(content.coding, coding -> new CallerComparison());
        CallerComparison.Finding before = callers.finding();
        long startNanos = endNanos - answer.elapsedMillis() * 1_000_000;
        callers.add(
                CallerComparison.identify(answer.route(), answer.request()), content.hash, startNanos, endNanos, hit);
        if (callers.finding() != before) {
            slot.score.refile(Display.url(answer.route(), key, answer.request()), before, callers.finding());
        }
    }
}
