package dev.herdless.fleet.redis;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Reason;
import java.util.Arrays;
import java.util.List;

/** How a fetch ended without an envelope, as the text that its waiters find in Redis. */
record Outcome(String text) {
    /** One of the waiters takes over. */
    static final Outcome NONE = new Outcome("");

    /** Redis cannot hold the answer. The waiters fetch side by side, where taking over would make them queue. */
    static final Outcome NOT_HELD = new Outcome("not-held");

    static Outcome unshareable(Reason reason, boolean replacesCopy) {
        return new Outcome((replacesCopy ? "unshareable " : "aside ") + reason.name());
    }

    static Outcome failed(int status, long retryAfterSeconds) {
        return new Outcome("failed " + status + " " + retryAfterSeconds);
    }

    /** An outcome that a later version wrote leaves the waiter to fetch for itself. */
    Claim toClaim(long nonce) {
        List<String> words = List.of(text.split(" "));
        if (words.get(0).equals("failed")) {
            return new Claim.Failed(Integer.parseInt(words.get(1)), Long.parseLong(words.get(2)));
        }
        boolean replacesCopy = words.get(0).equals("unshareable");
        return Arrays.stream(Reason.values())
                .filter(reason -> equals(unshareable(reason, replacesCopy)))
                .<Claim>map(reason -> new Claim.Unshareable(reason, replacesCopy))
                .findFirst()
                .orElseGet(() -> new Claim.Granted(new Lease.Local(nonce)));
    }
}
