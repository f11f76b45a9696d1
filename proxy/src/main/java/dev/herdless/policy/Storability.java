package dev.herdless.policy;

import dev.herdless.http.Reason;
import dev.herdless.http.Vary;

/** Whether an answer may be kept, as far as its head tells. */
public sealed interface Storability {
    /** @param vary the origin's, with what the answer implies and without what Herdless negotiates itself */
    record Storable(Vary vary, Freshness freshness, Provenance provenance) implements Storability {}

    record Unstorable(Reason reason) implements Storability {}
}
