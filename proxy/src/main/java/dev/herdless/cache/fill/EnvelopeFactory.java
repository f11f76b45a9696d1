package dev.herdless.cache.fill;

import dev.herdless.cache.fill.FetchListener.Trigger;
import dev.herdless.http.Body;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Storability.Storable;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.RequesterFields;
import dev.herdless.policy.route.Provenance;
import dev.herdless.store.Envelope;
import org.jspecify.annotations.Nullable;

/**
 * Makes the envelopes for the response to a flight's fetch. Each has the nonce and the purge position at which the fetch
 * began.
 *
 * @param pin whether the response is to be pinned
 */
record EnvelopeFactory(Flight flight, boolean pin) {
    /** @param ownHead the head for the requester, if the envelope leaves out some of its fields */
    record Shared(Envelope envelope, @Nullable ResponseHead ownHead) {}

    /**
     * The response as it is stored and given to other waiters, under the key of its variant.
     *
     * @param body null while it is arriving
     */
    Shared shared(ResponseHead head, @Nullable Body body, Storable storable) {
        FillRequest fill = flight.fill();
        Request request = fill.request();
        Key key = fill.key().varying(storable.vary(), request.fields(), request.peer());
        RequesterFields.Split heads = RequesterFields.split(fill.route(), key, request.fields(), head);
        Provenance provenance =
                pin || fill.trigger() == Trigger.WARM ? storable.provenance().asWarmed() : storable.provenance();
        return new Shared(envelope(key, heads.stored(), body, storable.freshness(), provenance), heads.own());
    }

    /** A response that may not be stored. It keeps all its fields, and has no lifetime. */
    Envelope forRequester(ResponseHead head, Body body, long nowMillis) {
        FillRequest fill = flight.fill();
        Freshness expired = new Freshness(nowMillis, nowMillis, nowMillis, 0, 0, 0, false);
        return envelope(fill.key(), head, body, expired, fill.route().provenance());
    }

    private Envelope envelope(
            Key key, ResponseHead head, @Nullable Body body, Freshness freshness, Provenance provenance) {
        return Envelope.of(
                flight.fill().route(), key, head, body, freshness, provenance, flight.nonce(), flight.position());
    }
}
