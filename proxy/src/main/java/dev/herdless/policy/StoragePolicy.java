package dev.herdless.policy;

import dev.herdless.http.Directives;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Url;
import dev.herdless.http.Validators;
import dev.herdless.http.Vary;
import dev.herdless.policy.Storability.Unstorable;
import dev.herdless.policy.key.CallerCredentials;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Key.Audience;
import dev.herdless.policy.key.KeyPolicy;
import dev.herdless.policy.route.Route;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpMethod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a response may be stored (RFC 9111 §3), and whether it replaces the entry that was stored before.
 *
 * <p>The decision is made on the head alone, before the body arrives. It also decides sharing: a response that may not
 * be stored is not given to the other clients that wait for the same key. Origin errors are the exception, and the
 * cache handles them separately.
 *
 * <p>{@link #decide} first looks for anything that forbids storing, such as {@code Set-Cookie}, {@code no-store} or
 * {@code private}. It then works out the effective {@code Vary}, and has {@link Expiry} compute the lifetime. That is
 * cut short if the request's credential expires sooner, so that the cache does not accept a token for longer than the
 * origin would. A response that is already past its lifetime and stale windows is kept only if it has a validator, with
 * which it can be revalidated.
 */
public final class StoragePolicy {
    /** These statuses respond to one client's conditions or range, not to the request that the key describes. */
    private static final Set<Integer> NEVER_STORED = Set.of(206, 304, 412, 416);

    private static final Set<String> ENDLESS_TYPES =
            Set.of("text/event-stream", "multipart/x-mixed-replace", "application/stream+json", "application/grpc");

    /**
     * With these fields the origin has authorised one caller, and asks a web server in front to send that caller a
     * file.
     */
    private static final Set<String> INTERNAL_REDIRECTS =
            Set.of("x-accel-redirect", "x-sendfile", "x-lighttpd-send-file", "x-litespeed-location");

    /**
     * For how long requests for a key are not collapsed after a reason that {@link #isLasting}. It must cover the gap
     * between long polls, which can be minutes.
     */
    public static final long LASTING_MILLIS = Duration.ofMinutes(5).toMillis();

    private StoragePolicy() {}

    /**
     * @param sent the request, with the fields that were sent to the origin
     * @param pin whether to keep the response fresh indefinitely, if it is a success that may be stored at all
     */
    public static Storability decide(
            Route route, Key key, Request sent, ResponseHead head, Arrival arrival, boolean pin) {
        Expiry expiry = Expiry.of(route, head, arrival);
        Reason forbidden = reasonNotToStore(route, key, sent, head, expiry.directives());
        if (forbidden != null) {
            return new Unstorable(forbidden);
        }
        Vary vary = vary(route, sent.fields(), head);
        if (vary.matchesNothing()) {
            return new Unstorable(Reason.VARY_STAR);
        }
        Freshness freshness = expiry.freshness(pin);
        if (freshness == null) {
            return new Unstorable(Expiry.takesTtl(head.status()) ? Reason.NO_LIFETIME : Reason.STATUS);
        }
        long credentialExpiry = CallerCredentials.expiryMillis(route, sent.target(), sent.fields());
        if (credentialExpiry <= arrival.wallMillis()) {
            return new Unstorable(Reason.CREDENTIAL_EXPIRED);
        }
        if (credentialExpiry - arrival.wallMillis() < freshness.usableUntilMillis() - arrival.millis()) {
            freshness = freshness.endingBy(arrival.millis() + (credentialExpiry - arrival.wallMillis()));
        }
        boolean usableLater = freshness.usableUntilMillis() > arrival.millis() || Validators.any(head.fields());
        if (!usableLater && !reusesNothing(route)) {
            return new Unstorable(expiry.needsValidation() ? Reason.NO_CACHE : Reason.EXPIRED);
        }
        return new Storability.Storable(vary, freshness, UsedRelaxations.provenanceOf(route, sent, head.fields()));
    }

    public static boolean isNeverStored(int status) {
        return NEVER_STORED.contains(status);
    }

    /** True for a strict route with {@code ttl: 0s}, whose responses are shared among waiters but never stored. */
    public static boolean reusesNothing(Route route) {
        return route.isStrict() && Duration.ZERO.equals(route.lifetimes().ttl());
    }

    /**
     * Whether this reason for not storing is likely to apply to the URL's next responses too. For an error it is not: a
     * page that is not found now may be about to launch.
     */
    public static boolean isLasting(Reason reason, int status) {
        return switch (reason) {
            case NO_STORE,
                    PRIVATE,
                    NO_CACHE,
                    NO_LIFETIME,
                    EXPIRED,
                    SET_COOKIE,
                    VARY_STAR,
                    TOO_LARGE,
                    STREAM,
                    INTERNAL_REDIRECT,
                    CREDENTIAL_EXPIRED -> status < 400;
            default -> false;
        };
    }

    /**
     * Whether a response with this status tells the resource's current state, so that an older entry must be dropped. A
     * server error does not.
     */
    public static boolean replacesEntry(int status) {
        return status < 400 || status == 401 || status == 403 || status == 404 || status == 410;
    }

    /**
     * Whether the response to a POST may be stored for a GET of the same URL. It must name that URL in
     * {@code Content-Location} and have an explicit lifetime (RFC 9110 §9.3.3).
     */
    public static boolean isCacheableAsGet(Route route, Request write, ResponseHead head) {
        String location = head.fields().get(Header.CONTENT_LOCATION);
        boolean mayKeep =
                write.method().equals(HttpMethod.POST) && route.mode() == Route.Mode.CACHE && !route.isStrict();
        if (location == null || head.status() != 200 || !mayKeep) {
            return false;
        }
        Url url = Url.resolve(write.target(), location);
        Directives directives = OriginDirectives.of(head.fields(), 0);
        return url != null
                && url.target().equals(write.target())
                && Invalidation.isSameHost(url.host(), write, route)
                && (directives.has("max-age")
                        || directives.has("s-maxage")
                        || head.fields().has(Header.EXPIRES));
    }

    private static @Nullable Reason reasonNotToStore(
            Route route, Key key, Request sent, ResponseHead head, Directives directives) {
        Fields fields = head.fields();
        if (key.audience() == Audience.VERIFIED && ResponseHead.refusesCaller(head.status())) {
            return Reason.CALLER_REFUSED;
        }
        // This check and the one above come first, because callers take the other reasons to apply to every request
        // with this key.
        if (ResponseHead.isRedirect(head.status()) && !KeyPolicy.keepsTarget(route, sent)) {
            return Reason.REDIRECT;
        }
        if (fields.has(Header.SET_COOKIE) && !route.sharing().dropSetCookie()) {
            return Reason.SET_COOKIE;
        }
        // RFC 9111 §5.2.2.3: a cache that knows the status ignores a no-store that comes with must-understand.
        if (directives.has("no-store") && !(directives.has("must-understand") && isUnderstood(head.status()))) {
            return Reason.NO_STORE;
        }
        if (directives.has("private") && key.audience() != Audience.ONE_CALLER) {
            return Reason.PRIVATE;
        }
        // Many origins hide what a caller may not see behind a 404.
        if (NEVER_STORED.contains(head.status())
                || (key.audience() == Audience.VERIFIED && head.status() == 404)
                || (directives.has("must-understand") && !isUnderstood(head.status()))) {
            return Reason.STATUS;
        }
        if (redirectsToItself(key, sent, head)) {
            return Reason.REDIRECT;
        }
        if (fields.hasAnyOf(INTERNAL_REDIRECTS)) {
            return Reason.INTERNAL_REDIRECT;
        }
        if (fields.has(Header.TRAILER) || isEndless(head)) {
            return Reason.STREAM;
        }
        return head.contentLength() > route.maxBodyBytes() ? Reason.TOO_LARGE : null;
    }

    /** {@code X-Accel-Buffering: no} is how an application tells nginx that a response is a stream. */
    static boolean isEndless(ResponseHead head) {
        return ENDLESS_TYPES.contains(head.mediaType())
                || (head.contentLength() < 0
                        && head.fields().lines("x-accel-buffering").stream().anyMatch("no"::equalsIgnoreCase));
    }

    /** Such a redirect depends on something outside the key, such as a cookie, and would loop if it were stored. */
    private static boolean redirectsToItself(Key key, Request sent, ResponseHead head) {
        String location = head.fields().get(Header.LOCATION);
        Url url = location != null && ResponseHead.isRedirect(head.status())
                ? Url.resolve(sent.target(), location)
                : null;
        return url != null
                && url.target().equals(sent.target())
                && (url.host().isEmpty() || (url.host().equals(key.host()) && url.secure() == key.secure()));
    }

    private static boolean isUnderstood(int status) {
        return Expiry.takesTtl(status)
                || Set.of(300, 302, 303, 307, 404, 405, 410, 414, 501).contains(status);
    }

    private static Vary vary(Route route, Fields request, ResponseHead head) {
        Fields fields = head.fields();
        List<String> names = new ArrayList<>(fields.members(Header.VARY));
        if (route.lifetimes().ttl() != null) {
            // An origin that was not written for a cache may omit Vary. These response fields show what it read.
            if (fields.has(Header.CONTENT_LANGUAGE) && !route.sharing().ignoresPreference("accept-language")) {
                names.add("accept-language");
            }
            String allowed = fields.get(Header.ACCESS_CONTROL_ALLOW_ORIGIN);
            if (allowed == null ? request.has(Header.ORIGIN) : !allowed.equals("*")) {
                names.add("origin");
            }
        }
        if (route.sharing().verifier() != null) {
            // Frameworks add Vary for whichever credential they read. Each is either in the key already, or verified,
            // and the operator has said that the claims then decide.
            names.removeIf(name -> HttpHeaderValidationUtil.validateToken(name) == -1
                    && !name.isEmpty()
                    && route.sharing().isCredential(FieldName.of(name)));
        }
        if (CodingPolicy.readableCoding(route, head) != null) {
            names.removeIf("accept-encoding"::equalsIgnoreCase);
        } else if (fields.has(Header.CONTENT_ENCODING)) {
            names.add("accept-encoding");
        }
        return Vary.of(names);
    }

    /** Why a stored response must be revalidated for every request; null if it can be reused for some time. */
    public static @Nullable Reason reasonNeverFresh(Freshness stored, EncodedHead head) {
        if (stored.isPinned() || stored.lifetimeMillis() > 0 || stored.staleWhileRevalidateMillis() > 0) {
            return null;
        }
        return OriginDirectives.of(head.decoded().fields(), 0).noCache() ? Reason.NO_CACHE : Reason.EXPIRED;
    }
}
