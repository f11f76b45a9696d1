package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stands under the base key of an answer that varies, and names the fields that select among its copies. */
public final class VaryIndex extends StoreItem {
    private static final int OVERHEAD_BYTES = 400;

    private static final int MAX_WISHES = 16;

    private final Key base;
    private final Vary vary;

    /** Envelopes by the wish for a language that each fulfils. Replaced whole, under the memory tier's lock. */
    private volatile Map<String, Fulfilment> byWish = Map.of();

    record Fulfilment(Key key, long envelopeId) {}

    /** Whether the last sweep found no copy beside it. Guarded by the memory tier's lock. */
    boolean foundAlone;

    VaryIndex(Key base, Digest resource, Vary vary) {
        super(resource);
        this.base = base;
        this.vary = vary;
    }

    public Vary vary() {
        return vary;
    }

    @Nullable
    Fulfilment fulfilling(String wish) {
        return byWish.get(wish);
    }

    void note(String wish, Envelope envelope) {
        if (byWish.size() < MAX_WISHES || byWish.containsKey(wish)) {
            Map<String, Fulfilment> more = new HashMap<>(byWish);
            more.put(wish, new Fulfilment(envelope.key(), envelope.id()));
            byWish = Map.copyOf(more);
        }
    }

    @Override
    Key key() {
        return base;
    }

    @Override
    int weight() {
        return OVERHEAD_BYTES + base.weight();
    }
}
