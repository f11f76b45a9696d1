package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Tags;
import dev.herdless.policy.CodingPolicy;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Key;
import dev.herdless.policy.Provenance;
import dev.herdless.policy.Route;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A stored answer. Immutable.
 *
 * @param id random, and never {@link #NO_ID}: tells one fetch's envelope from another's
 * @param coding of the body, if other codings may be made from it; else null
 * @param nonce of its resource's record in the fleet when its fetch began
 * @param position in this node's {@link PurgeLog} when its fetch began: any later purge that matches voids it
 */
public record Envelope(
        long id,
        Key key,
        EncodedHead head,
        Body body,
        @Nullable Coding coding,
        List<String> tags,
        Freshness freshness,
        Provenance provenance,
        long nonce,
        long position) {
    public static final long NO_ID = 0;

    /** The fleet could not be asked. It matches no nonce, not even itself. */
    public static final long NO_NONCE = 0;

    /** Whether it was fetched under this nonce. */
    public boolean hasNonce(long present) {
        return nonce == present && present != NO_NONCE;
    }

    /** Wraps an answer that has just been fetched. */
    public static Envelope of(
            Route route,
            Key key,
            ResponseHead head,
            Body body,
            Freshness freshness,
            Provenance provenance,
            long nonce,
            long position) {
        Coding coding = CodingPolicy.sourceCoding(route, head, body.size());
        EncodedHead encoded = EncodedHead.of(CodingPolicy.completed(head, body.size(), coding != null));
        long id = ThreadLocalRandom.current().nextLong() | 1;
        return new Envelope(
                id, key, encoded, body, coding, Tags.of(head.fields()), freshness, provenance, nonce, position);
    }
}
