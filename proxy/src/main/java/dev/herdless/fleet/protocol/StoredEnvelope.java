package dev.herdless.fleet.protocol;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.Provenance;
import dev.herdless.store.Envelope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An envelope as the store holds it: without its key, and with no clock reading or purge position, which mean something
 * on one node only.
 *
 * @param number of the last entry of the broad stream that the fetching node had applied when the fetch began
 * @param freshness on a clock that read zero when the envelope was stored
 * @param inlineBody empty if the body is large, and so is stored in segments
 */
public record StoredEnvelope(
        long epoch,
        long number,
        Freshness freshness,
        Provenance provenance,
        @Nullable Coding coding,
        List<String> tags,
        EncodedHead head,
        int bodyBytes,
        Body inlineBody) {
    private static final int MAX_INLINE_BYTES = 64 * 1024;

    public static StoredEnvelope of(Envelope envelope, long epoch, long number, long nowMillis) {
        Body body = envelope.body();
        return new StoredEnvelope(
                epoch,
                number,
                envelope.freshness().shifted(-nowMillis),
                envelope.provenance(),
                envelope.coding(),
                envelope.tags(),
                envelope.head(),
                body.size(),
                segments(body.size()) == 0 ? body : Body.EMPTY);
    }

    StoredEnvelope withoutBody() {
        return new StoredEnvelope(epoch, number, freshness, provenance, coding, tags, head, 0, Body.EMPTY);
    }

    /** How many segments a body of this size is stored in; 0 if it is stored inline. */
    public static int segments(int bodyBytes) {
        return bodyBytes <= MAX_INLINE_BYTES ? 0 : (bodyBytes - 1) / Body.SEGMENT_BYTES + 1;
    }

    /** @param storedMillis when it was stored, on this node's clock */
    public Envelope toEnvelope(long id, Key key, Body body, long storedMillis, long nonce, long position) {
        return new Envelope(
                id, key, head, body, coding, tags, freshness.shifted(storedMillis), provenance, nonce, position);
    }
}
