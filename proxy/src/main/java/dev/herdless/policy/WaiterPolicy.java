package dev.herdless.policy;

import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Provenance;
import dev.herdless.policy.route.Route;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a response that was fetched for one request may serve another that waited for it.
 *
 * <p>The origin saw only the first request. So the response must be the waiter's {@code Vary} variant, must not have been
 * purged before the waiter arrived, and must be as fresh as an entry would have to be. On a strict route it must also
 * reflect every write that finished before the waiter arrived. All of that is in the head, so the rule is the same for a
 * response that is complete and for one whose body is still arriving.
 */
public final class WaiterPolicy {
    /**
     * A waiting request.
     *
     * @param key its variant under the response's {@code Vary}
     * @param frozen whether the operator lets a response of any age serve it
     * @param position of the purge log when it arrived
     * @param serial on a strict route, the serial of the last fetch that began before it arrived
     */
    public record Waiting(Key key, Fields fields, boolean frozen, long position, long serial) {}

    /**
     * The response that it waited for.
     *
     * @param position of the purge log when the fetch began
     * @param serial on a strict route, the fetch's place in the order in which this node's fetches began
     * @param fromOrigin whether this node fetched it
     * @param notStored why it is not stored; null if it is, or is expected to be
     */
    public record Shared(
            Key key,
            int status,
            Freshness freshness,
            Provenance provenance,
            long position,
            long serial,
            boolean fromOrigin,
            @Nullable Reason notStored) {}

    /** How the resource's nonce, as a strict request read it on arrival, compares with the response's. */
    public enum Nonce {
        SAME,
        /** There has been a write, either before the request arrived or after. */
        DIFFERENT,
        /** The fleet could not be reached. */
        UNKNOWN
    }

    private WaiterPolicy() {}

    /** Whether the waiter needs the response of another fetch, however fresh this one is. */
    public static boolean needsAnotherFetch(Waiting waiter, Shared response) {
        boolean cameAfterPurge = response.notStored == Reason.PURGED && waiter.position > response.position;
        return cameAfterPurge || !waiter.key.equals(response.key);
    }

    /** @param random as for {@link ServingPolicy#decide} */
    public static ServingDecision decide(
            Route route, Waiting waiter, Shared response, Nonce nonce, long nowMillis, double random) {
        if (needsAnotherFetch(waiter, response) || !response.provenance.isValidFor(route)) {
            return ServingDecision.FETCH;
        }
        if (waiter.frozen) {
            return ServingDecision.SERVE;
        }
        if (route.isStrict()) {
            // A fetch that began after the request arrived has seen every write that the request must see.
            boolean beganLater = response.serial > waiter.serial;
            if (beganLater && response.fromOrigin && (nonce == Nonce.UNKNOWN || response.notStored != null)) {
                return ServingDecision.SERVE;
            }
            if (nonce != Nonce.SAME && !(beganLater && nonce == Nonce.DIFFERENT)) {
                return ServingDecision.FETCH;
            }
        }
        return ServingPolicy.decide(route, response.status, response.freshness, waiter.fields, nowMillis, random);
    }

    /** A lifetime starts when the body is complete. Until then the response is as fresh as when its head came. */
    public static boolean mayStream(Route route, Waiting waiter, Shared response, Nonce nonce) {
        return decide(route, waiter, response, nonce, response.freshness.arrivedMillis(), 1)
                .serves();
    }
}
