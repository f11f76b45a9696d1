package dev.herdless.store;

import dev.herdless.http.Digest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Things filed by their resource. Most resources have only one, which then takes no set of its own. Not thread-safe. */
final class ResourceIndex<T> {
    private final Map<Digest, T> single = new HashMap<>();
    private final Map<Digest, Set<T>> several = new HashMap<>();

    void add(Digest resource, T thing) {
        Set<T> siblings = several.get(resource);
        if (siblings != null) {
            siblings.add(thing);
            return;
        }
        T first = single.putIfAbsent(resource, thing);
        if (first != null) {
            single.remove(resource);
            several.put(resource, new HashSet<>(List.of(first, thing)));
        }
    }

    void remove(Digest resource, T thing) {
        Set<T> siblings = single.remove(resource, thing) ? null : several.get(resource);
        if (siblings != null && siblings.remove(thing) && siblings.isEmpty()) {
            several.remove(resource);
        }
    }

    int count(Digest resource) {
        return single.containsKey(resource)
                ? 1
                : several.getOrDefault(resource, Set.of()).size();
    }

    /** A snapshot. */
    List<T> get(Digest resource) {
        T only = single.get(resource);
        return only != null ? List.of(only) : List.copyOf(several.getOrDefault(resource, Set.of()));
    }
}
