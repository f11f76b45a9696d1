package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Stored under the base key of a response that has {@code Vary}. It names the request fields that select a variant,
 * from which a lookup builds the variant's key.
 */
public final class VaryIndex extends StoreItem {
    private static final int OVERHEAD_BYTES = 400;

    private static final int MAX_LANGUAGES = 16;

    private final long id;
    private final Key base;
    private final Vary vary;

    /** The variant that satisfies each preferred language. Replaced as a whole, under its shard's lock. */
    private volatile Map<String, Variant> byLanguage;

    record Variant(Key key, long envelopeId) {}

    /** Whether the last sweep found no entry or fetch for this resource. Guarded by its shard's lock. */
    boolean wasUnused;

    VaryIndex(Key base, Digest resource, Vary vary) {
        this(ThreadLocalRandom.current().nextLong(), base, resource, vary, Map.of());
    }

    VaryIndex(long id, Key base, Digest resource, Vary vary, Map<String, Variant> byLanguage) {
        super(resource);
        this.id = id;
        this.byLanguage = byLanguage;
        this.base = base;
        this.vary = vary;
    }

    public Vary vary() {
        return vary;
    }

    @Nullable
    Variant variantFor(String language) {
        return byLanguage.get(language);
    }

    void putLanguage(String language, Envelope envelope) {
        if (byLanguage.size() < MAX_LANGUAGES || byLanguage.containsKey(language)) {
            Map<String, Variant> updated = new HashMap<>(byLanguage);
            updated.put(language, new Variant(envelope.key(), envelope.id()));
            byLanguage = Map.copyOf(updated);
        }
    }

    @Override
    Key key() {
        return base;
    }

    Map<String, Variant> byLanguage() {
        return byLanguage;
    }

    @Override
    long id() {
        return id;
    }

    @Override
    List<Body> bodies() {
        return List.of();
    }

    @Override
    int objectBytes() {
        return OVERHEAD_BYTES + base.weight() + vary.weight();
    }
}
