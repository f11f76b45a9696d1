package dev.herdless.insight.advice;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.herdless.http.Request;
import dev.herdless.http.Vary;
import dev.herdless.insight.advice.MissSample.Part;
import dev.herdless.insight.text.Display;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the parameter or header that causes a route's misses: one without which they would have had the same key. It
 * is safe to ignore only if their bodies were the same too, which is what tells {@code _ts} from {@code page}.
 * Not thread-safe.
 */
public final class KeyFragmentation {
    private static final int SAMPLES = 256;
    private static final int MIN_AVOIDABLE = 12;

    /** Named even when the bodies differ, since those may only hold the time. */
    private static final Pattern CACHE_BUSTERS = Pattern.compile(
            "(?i)_|_*(ts|timestamp|cb|rnd|rand|random|nonce|nocache|cache_?bust(er)?)|_+t|utm_.*|.*clid");

    /** @param avoidable the misses that would have met a fresh copy */
    private record Split(List<Part> parts, long avoidable, boolean sameBodies) {}

    private final Route route;
    private final SlidingWindow<MissSample> misses = new SlidingWindow<>(SAMPLES);
    private final SlidingWindow<Boolean> missed = new SlidingWindow<>(SAMPLES);
    private Vary vary = Vary.NONE;

    public KeyFragmentation(Route route) {
        this.route = route;
    }

    /** A 200 that was fetched and stored. */
    public void addStored(Request request, Vary itsVary, long checksum, Freshness freshness) {
        var answer = new MissSample.Answer(
                MissSample.Answer.STORED_200, checksum, freshness.arrivedMillis(), freshness.freshUntilMillis());
        MissSample.of(route, request, itsVary, answer).ifPresent(miss -> {
            missed.add(true);
            misses.add(miss);
            vary = itsVary.isEmpty() ? vary : itsVary;
        });
    }

    /** An answer that is no stored 200. If a value brings such answers about, it may be what guards the others. */
    public void addOther(Request request, int status, long atMillis) {
        MissSample.of(route, request, vary, new MissSample.Answer(status, 0, atMillis, atMillis))
                .ifPresent(misses::add);
    }

    public void addHit() {
        missed.add(false);
    }

    public Optional<Advice> advice() {
        if (missed.stream().filter(Boolean::booleanValue).count() * 4 < missed.size()) {
            return Optional.empty();
        }
        List<Part> common = misses.stream()
                .flatMap(miss -> miss.parts().keySet().stream())
                .collect(groupingBy(part -> part, counting()))
                .entrySet()
                .stream()
                .filter(part -> part.getValue() * 4 >= misses.size())
                .map(Map.Entry::getKey)
                .sorted(Comparator.comparing(Part::name))
                .toList();
        // Two parts that are new on every request hide each other: ignoring either alone joins no keys.
        List<Part> everNew = common.stream().filter(this::isEverNew).toList();
        // So do the types and the languages that different kinds of client ask for.
        List<Part> preferences =
                common.stream().filter(MissSample.PREFERENCES::contains).toList();
        return Stream.concat(common.stream().map(List::of), Stream.of(everNew, preferences))
                .map(this::ignoring)
                .filter(split -> split.avoidable >= MIN_AVOIDABLE)
                .filter(split -> split.sameBodies
                        || split.parts.stream()
                                .allMatch(part ->
                                        CACHE_BUSTERS.matcher(part.name()).matches()))
                .max(Comparator.comparing(Split::sameBodies).thenComparing(Split::avoidable))
                .map(this::describe);
    }

    private boolean isEverNew(Part part) {
        List<Long> values = misses.stream()
                .flatMap(miss -> Stream.ofNullable(miss.parts().get(part)))
                .toList();
        return new HashSet<>(values).size() * 2 > values.size();
    }

    private Split ignoring(List<Part> parts) {
        Collection<List<MissSample>> groups = misses.stream()
                .collect(groupingBy(miss -> miss.keyIgnoring(parts)))
                .values();
        long avoidable = 0;
        for (List<MissSample> group : groups) {
            for (int i = 1; i < group.size(); i++) {
                MissSample before = group.get(i - 1);
                MissSample miss = group.get(i);
                if (miss.answer().atMillis() < before.answer().freshUntilMillis()
                        && !miss.parts().equals(before.parts())) {
                    avoidable++;
                }
            }
        }
        return new Split(
                parts,
                avoidable,
                groups.stream()
                        .filter(KeyFragmentation::differsInParts)
                        .allMatch(group -> isOfOneKind(group) && changesOnlyWithTime(group)));
    }

    private static boolean differsInParts(List<MissSample> group) {
        return group.stream().map(MissSample::parts).distinct().count() > 1;
    }

    private static boolean isOfOneKind(List<MissSample> group) {
        return group.stream().map(miss -> miss.answer().status()).distinct().count() == 1;
    }

    /** A body that changes with time is given for a while, and then never again. One that the request picks is not. */
    private static boolean changesOnlyWithTime(List<MissSample> group) {
        Set<Long> over = new HashSet<>();
        for (int start = 0, end = 0; start < group.size(); start = end) {
            long body = group.get(start).answer().checksum();
            while (end < group.size() && group.get(end).answer().checksum() == body) {
                end++;
            }
            if (!over.add(body) || end - start < Math.min(3, group.size())) {
                return false;
            }
        }
        return true;
    }

    private Advice describe(Split split) {
        String names = split.parts.stream()
                .map(part -> (part.isHeader() ? "the header " : "the query parameter ") + part.name())
                .collect(joining(" and "));
        String seen = "%d of the last %d sampled misses differed from a fresh entry only in %s"
                .formatted(split.avoidable, misses.size(), names);
        String subject = split.parts.stream().map(Part::name).collect(joining(", "));
        if (!split.sameBodies) {
            return advice(
                    subject,
                    seen + ". Their responses differed too, so ignoring it may not be safe. Find out why they differ.",
                    "");
        }
        if (split.parts.stream()
                .anyMatch(part -> part.isHeader() && vary.names().contains(part.name()))) {
            return advice(subject, seen + ", and had the same body. Remove the header from the origin's Vary.", "");
        }
        if (split.parts.stream()
                .anyMatch(
                        part -> part.isHeader() && route.sharing().keyHeaders().contains(part.name()))) {
            return advice(subject, seen + ", and had the same body. Remove the header from key.headers.", "");
        }
        // The line replaces the route's own, so it must keep all that keeps entries apart.
        List<String> settings = new ArrayList<>();
        if (!route.sharing().keyHeaders().isEmpty()) {
            settings.add("headers: " + Display.yamlList(route.sharing().keyHeaders()));
        }
        if (route.sharing().sortQuery()) {
            settings.add("sort_query: true");
        }
        extend("ignore_query", route.sharing().ignoreQuery().patterns(), split, false)
                .ifPresent(settings::add);
        extend("ignore_headers", route.sharing().ignoreHeaders().patterns(), split, true)
                .ifPresent(settings::add);
        return advice(
                subject,
                seen + ", and had the same body. Leave it out of the cache key, unless the origin uses it to check"
                        + " requests.",
                "key: {" + String.join(", ", settings) + "}");
    }

    private static Optional<String> extend(String setting, List<String> present, Split split, boolean headers) {
        List<String> names = new ArrayList<>(present);
        split.parts.stream().filter(part -> part.isHeader() == headers).forEach(part -> names.add(part.name()));
        return names.isEmpty() ? Optional.empty() : Optional.of(setting + ": " + Display.yamlList(names));
    }

    private Advice advice(String subject, String message, String fix) {
        return new Advice(route.name(), Advice.Kind.SPLIT, subject, message, fix);
    }
}
