package dev.herdless.store;

import dev.herdless.http.Digest;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Vary;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Languages;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link VaryIndex}es in step with the entries that are stored. They are items in the {@link Tiers}, so they are
 * packed, evicted and purged like entries. The caller of a method that changes them holds the lock of the resource's shard.
 */
record VaryIndexes(Tiers tiers) {
    /** Makes the entry findable, if it is a variant. */
    void add(CacheEntry entry, boolean pin) {
        if (!entry.key().vary().isEmpty()) {
            putVary(entry.key(), entry.resource, entry.key().vary(), pin);
            indexByLanguage(entry);
        }
    }

    /** An empty {@code vary} removes the key's index. */
    void putVary(Key key, Digest resource, Vary vary, boolean pin) {
        VaryIndex known = find(key.base());
        if (known != null && vary.isEmpty()) {
            tiers.remove(known);
        } else if (!vary.isEmpty() && (known == null || !known.vary().equals(vary) || (pin && !known.pinned))) {
            tiers.add(new VaryIndex(key.base(), resource, vary), pin);
        }
    }

    /** The variants that were stored in the request's preferred languages, best first. They may be gone by now. */
    List<VaryIndex.Variant> inPreferredLanguages(Key key, Fields request, String peer) {
        VaryIndex index = request.has(Header.ACCEPT_LANGUAGE) ? find(languageIndexKey(key)) : null;
        if (index == null) {
            return List.of();
        }
        List<VaryIndex.Variant> variants = new ArrayList<>(1);
        for (String language : Languages.preferencesOf(key.varying(index.vary(), request, peer))) {
            VaryIndex.Variant variant = index.variantFor(language);
            if (variant != null) {
                variants.add(variant);
            }
        }
        return variants;
    }

    private void indexByLanguage(CacheEntry entry) {
        String language =
                Languages.preferenceMetBy(entry.key(), entry.envelope().head());
        if (language == null) {
            return;
        }
        Key key = languageIndexKey(entry.key());
        if (tiers.find(key, false) == null) {
            putVary(key, entry.resource, entry.key().vary(), false);
        }
        VaryIndex index = find(key);
        if (index != null && tiers.makeHot(index)) {
            index.putLanguage(language, entry.envelope());
        }
    }

    private @Nullable VaryIndex find(Key key) {
        return tiers.find(key, false) instanceof VaryIndex index ? index : null;
    }

    /** The key of the index that lists this response's entries in all languages. */
    private static Key languageIndexKey(Key key) {
        return key.base().with(key.preferences().withoutLanguages());
    }
}
