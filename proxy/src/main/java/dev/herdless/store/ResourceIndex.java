package dev.herdless.store;

import dev.herdless.http.Digest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A multimap from resource to values. Most resources have one value, which is held without a set. Not thread-safe. */
final class ResourceIndex<T> {
    private final Map<Digest, T> single = new HashMap<>();
    private final Map<Digest, Set<T>> several = new HashMap<>();

    void add(Digest resource, T value) {
        Set<T> siblings = several.get(resource);
        if (siblings != null) {
            siblings.add(value);
            return;
        }
        T first = single.putIfAbsent(resource, value);
        if (first != null) {
            single.remove(resource);
            several.put(resource, new HashSet<>(List.of(first, value)));
        }
    }

    void remove(Digest resource, T value) {
        Set<T> siblings = single.remove(resource, value) ? null : several.get(resource);
        if (siblings != null && siblings.remove(value) && siblings.isEmpty()) {
            several.remove(resource);
        }
    }

    int count(Digest resource) {
        return single.containsKey(resource)
                ? 1
                : several.getOrDefault(resource, Set.of()).size();
    }

    /** Returns a snapshot, so the caller may remove values while it iterates. */
    List<T> get(Digest resource) {
        T only = single.get(resource);
        return only != null ? List.of(only) : List.copyOf(several.getOrDefault(resource, Set.of()));
    }
}
