package dev.herdless.verify;

import dev.herdless.policy.route.VerifierSettings.Keys;

/** Loads a verifier's signing keys once, as a node would. */
public final class KeyProbe {
    private KeyProbe() {}

    /**
     * Blocks for as long as a server takes.
     *
     * @throws IllegalArgumentException if there is no usable key. Its message is for the operator, and has no secret
     */
    public static int countKeys(Keys location) {
        int count = KeyLoader.load(location).size();
        if (count == 0) {
            throw new IllegalArgumentException("it has no key that can verify a signature");
        }
        return count;
    }
}
