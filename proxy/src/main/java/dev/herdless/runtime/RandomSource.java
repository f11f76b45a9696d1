package dev.herdless.runtime;

import java.util.concurrent.ThreadLocalRandom;

/** The source of random numbers, which tests replace. Thread-safe. */
public interface RandomSource {
    RandomSource RANDOM = () -> 1 - ThreadLocalRandom.current().nextDouble();

    /** Uniform in (0, 1]. */
    double draw();
}
