package dev.herdless.policy;

import dev.herdless.http.Reason;
import dev.herdless.http.Vary;
import dev.herdless.policy.route.Provenance;

/** Whether a response may be stored, as far as its head tells. */
public sealed interface Storability {
    /**
     * @param vary the origin's {@code Vary}, plus the fields that the response shows it depends on, and without
     *     {@code Accept-Encoding} where Herdless negotiates the coding itself
     */
    record Storable(Vary vary, Freshness freshness, Provenance provenance) implements Storability {}

    record Unstorable(Reason reason) implements Storability {}
}
