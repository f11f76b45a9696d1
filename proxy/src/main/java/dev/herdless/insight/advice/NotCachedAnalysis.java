package dev.herdless.insight.advice;

import static java.util.stream.Collectors.groupingBy;

import dev.herdless.http.Reason;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.Route;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Why a route's latest reads were not cached. Not thread-safe. */
public final class NotCachedAnalysis {
    private static final int SAMPLES = 128;
    private static final int MIN_SAMPLES = 20;

    private record Cause(Reason reason, String why) {}

    private final Route route;

    /** Empty for a read that was cached. */
    private final SlidingWindow<Optional<ReasonText>> reads = new SlidingWindow<>(SAMPLES);

    public NotCachedAnalysis(Route route) {
        this.route = route;
    }

    public void addCached() {
        reads.add(Optional.empty());
    }

    public void add(ReasonText remedy) {
        if (!remedy.isPassing()) {
            reads.add(Optional.of(remedy));
        }
    }

    /** Names the commonest cause, if most reads were not cached. */
    public Optional<Advice> advice() {
        List<ReasonText> refused = reads.stream().flatMap(Optional::stream).toList();
        if (reads.size() < MIN_SAMPLES || refused.size() * 2 <= reads.size()) {
            return Optional.empty();
        }
        return refused.stream()
                .collect(groupingBy(remedy -> new Cause(remedy.reason(), remedy.why())))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .map(same -> describe(same.get(same.size() - 1), same.size()));
    }

    private Advice describe(ReasonText remedy, int count) {
        String message = "%s of recent requests %s cached (%s). %s"
                .formatted(
                        Display.percent(count, reads.size()),
                        route.mode() == Route.Mode.SHADOW ? "would not be" : "were not",
                        remedy.reason().token(),
                        remedy.why());
        return new Advice(route.name(), Advice.Kind.NOT_CACHED, remedy.reason().token(), message, remedy.fix());
    }
}
