package dev.herdless.insight.advice;

import static java.util.stream.Collectors.groupingBy;

import dev.herdless.http.Reason;
import dev.herdless.insight.text.Display;
import dev.herdless.insight.text.ReasonText;
import dev.herdless.policy.route.Route;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Tracks why a route's latest sampled requests were not cached. Temporary causes are left out. Not thread-safe. */
public final class NotCachedAnalysis {
    private static final int SAMPLES = 128;
    private static final int MIN_SAMPLES = 20;

    private record Cause(Reason reason, String why) {}

    private final Route route;

    /** An element is empty if the request was cached. */
    private final SlidingWindow<Optional<ReasonText>> requests = new SlidingWindow<>(SAMPLES);

    public NotCachedAnalysis(Route route) {
        this.route = route;
    }

    public void addCached() {
        requests.add(Optional.empty());
    }

    public void add(ReasonText reasonText) {
        if (!reasonText.isTransient()) {
            requests.add(Optional.of(reasonText));
        }
    }

    /** Names the most common cause, if more than half of the requests were not cached. */
    public Optional<Advice> advice() {
        List<ReasonText> notCached = requests.stream().flatMap(Optional::stream).toList();
        if (requests.size() < MIN_SAMPLES || notCached.size() * 2 <= requests.size()) {
            return Optional.empty();
        }
        return notCached.stream()
                .collect(groupingBy(reasonText -> new Cause(reasonText.reason(), reasonText.why())))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .map(same -> describe(same.get(same.size() - 1), same.size()));
    }

    private Advice describe(ReasonText reasonText, int count) {
        String message = "%s of recent requests %s cached (%s). %s"
                .formatted(
                        Display.percent(count, requests.size()),
                        route.mode() == Route.Mode.SHADOW ? "would not be" : "were not",
                        reasonText.reason().token(),
                        reasonText.why());
        return new Advice(
                route.name(), Advice.Kind.NOT_CACHED, reasonText.reason().token(), message, reasonText.fix());
    }
}
