package dev.herdless.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Tags;
import dev.herdless.policy.CallerCredentials;
import dev.herdless.policy.Format1Keys;
import dev.herdless.policy.Key;
import dev.herdless.policy.Preferences;
import dev.herdless.policy.RequesterFields;
import dev.herdless.policy.Route;
import dev.herdless.store.Envelope;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * Copies a pin that format 1 left in Redis to its key in the present format, before a flight asks the fleet for that
 * key. Format 1 knew keys only as digests, so a pin can be found only when its URL is asked for.
 *
 * <p>The old pin stays for the nodes that still read it, as long as the same purges reach both. It goes when the URL is
 * warmed again, or it would come back in place of the new response. Any thread may run the steps.
 */
final class Format1Pins {
    private final Parts parts;
    private final Errand errand;
    private final Key oldKey;
    private final Digest oldResource;

    private Format1Pins(Parts parts, Errand errand, Key oldKey) {
        this.parts = parts;
        this.errand = errand;
        this.oldKey = oldKey;
        this.oldResource = Digest.of(oldKey.target());
    }

    static boolean mayApply(Parts parts, Errand errand) {
        return parts.fleet().mayHoldFormat1()
                && (errand.held() == null || errand.trigger() == Listener.Trigger.WARM)
                && !errand.route().isStrict()
                && !errand.request().hasBody();
    }

    static CompletionStage<Boolean> migrate(Parts parts, Errand errand) {
        CompletionStage<Boolean> done = completedFuture(true);
        for (Key oldKey : Format1Keys.of(errand.route(), errand.request(), errand.key())) {
            done = done.thenCompose(earlier -> new Format1Pins(parts, errand, oldKey).migrate());
        }
        return done;
    }

    private CompletionStage<Boolean> migrate() {
        return find().thenCompose(found -> found.map(pin -> {
                    Request request = errand.request();
                    Key key = errand.key()
                            .with(Preferences.NONE)
                            .varying(pin.key().vary(), request.fields(), request.peer());
                    return claim(key, Envelope.NO_ID);
                })
                .orElse(completedFuture(false)));
    }

    private CompletionStage<Optional<Envelope>> find() {
        return GeneralEntries.findVariant(parts.fleet(), oldResource, oldKey, errand.request())
                .thenApply(found -> found.filter(this::isValidPin));
    }

    private boolean isValidPin(Envelope envelope) {
        Request request = errand.request();
        List<String> tags = Tags.of(envelope.head().decoded().fields());
        return envelope.freshness().isPinned()
                && !parts.memory().isPurgedSince(envelope.position(), oldKey.target(), tags)
                && CallerCredentials.expiryMillis(errand.route(), oldKey, request.target(), request.fields())
                        == CallerCredentials.NEVER;
    }

    /** The pin is read again under the lease, which any later purge by URL voids. */
    private CompletionStage<Boolean> claim(Key key, long knownId) {
        return parts.fleet().acquire(key, knownId, errand.fillMillis()).thenCompose(claim -> {
            if (claim instanceof Claim.Granted granted) {
                return find().thenCompose(found -> store(found, key, granted.lease()));
            }
            return claim instanceof Claim.Found found && knownId == Envelope.NO_ID
                    ? claim(key, found.envelope().id())
                    : completedFuture(false);
        });
    }

    private CompletionStage<Boolean> store(Optional<Envelope> found, Key key, Lease lease) {
        if (found.isEmpty()) {
            lease.release();
            return completedFuture(false);
        }
        Envelope pin = found.get();
        Route route = errand.route();
        ResponseHead head = RequesterFields.split(
                        route, key, new Fields(), pin.head().decoded())
                .stored();
        boolean dropsOld = errand.trigger() == Listener.Trigger.WARM || !oldResource.equals(key.resourceDigest());
        return lease.store(Envelope.of(
                        route,
                        key,
                        head,
                        pin.body(),
                        pin.freshness(),
                        route.provenance().asWarmed(),
                        lease.nonce(),
                        pin.position()))
                .thenCompose(stored -> dropsOld && lease.nonce() != Envelope.NO_NONCE
                        ? parts.fleet().drop(oldResource, pin.key())
                        : completedFuture(stored));
    }
}
