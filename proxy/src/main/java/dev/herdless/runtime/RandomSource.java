package dev.herdless.runtime;

import java.util.concurrent.ThreadLocalRandom;

/** Randomness, so that tests can fix it. Any thread may draw. */
public interface RandomSource {
    RandomSource RANDOM = () -> 1 - ThreadLocalRandom.current().nextDouble();

    /** Uniform in (0, 1]. */
    double draw();
}
