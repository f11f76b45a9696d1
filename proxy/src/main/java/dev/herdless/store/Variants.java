package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.http.Vary;
import dev.herdless.policy.Key;

/** Stands under the base key of an answer that varies, and names the fields that select among its copies. */
public final class Variants extends Entry {
    private static final int OVERHEAD_BYTES = 400;

    private final Key base;
    private final Vary vary;

    Variants(Key base, Digest resource, Vary vary) {
        super(resource);
        this.base = base;
        this.vary = vary;
    }

    public Vary vary() {
        return vary;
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
