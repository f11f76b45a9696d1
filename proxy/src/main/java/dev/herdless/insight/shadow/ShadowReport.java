package dev.herdless.insight.shadow;

import java.util.List;

/**
 * What {@code mode: cache} would have done since the route got its present settings.
 *
 * @param outOfDateHits hits whose body was not the one that the origin gave just then
 * @param callers per_caller, unclear, shared, or unknown while no key has had two callers
 * @param perCallerKeys keys that gave different bodies to different callers
 * @param unclearKeys keys that never gave two callers the same body, with no sign of why
 * @param examples URLs of a few such keys
 */
public record ShadowReport(
        long requests,
        long hits,
        double hitRatio,
        double originSecondsSaved,
        long outOfDateHits,
        String callers,
        long perCallerKeys,
        long unclearKeys,
        List<String> examples) {}
