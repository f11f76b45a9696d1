package dev.herdless.fleet.protocol;

import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;

/** The protocol's randomness, so that a simulation can seed it. */
public record Tokens(RandomGenerator random) {
    /** Any thread may use it. */
    public static final Tokens RANDOM =
            new Tokens(() -> ThreadLocalRandom.current().nextLong());

    /** For a node's id, an epoch, a nonce, a lease or a receipt. Never 0. */
    public long next() {
        return random.nextLong(1, Long.MAX_VALUE);
    }
}
