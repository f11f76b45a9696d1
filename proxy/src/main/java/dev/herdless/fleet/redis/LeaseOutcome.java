package dev.herdless.fleet.redis;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Reason;
import java.util.List;
import java.util.OptionalLong;

/** How a fetch ended without an envelope, as the text that its waiters find in Redis. */
record LeaseOutcome(String text) {
    /** One of the waiters takes over. */
    static final LeaseOutcome NONE = new LeaseOutcome("");

    /** Redis cannot hold the answer. The waiters fetch side by side, where taking over would make them queue. */
    static final LeaseOutcome NOT_HELD = new LeaseOutcome("not-held");

    private static final String OVERTAKEN = "overtaken ";

    /** @param number of the entry in the broad stream whose purge made the response useless */
    static LeaseOutcome overtaken(long number) {
        return new LeaseOutcome(OVERTAKEN + number);
    }

    /** What is kept for those who ask later, where {@link #unshareable} is for those who waited. */
    static LeaseOutcome recentlyUnshareable(Reason reason) {
        return new LeaseOutcome("recently " + reason.name());
    }

    static LeaseOutcome unshareable(Reason reason, boolean replacesEntry) {
        return new LeaseOutcome((replacesEntry ? "unshareable " : "aside ") + reason.name());
    }

    static LeaseOutcome failed(int status, long retryAfterSeconds) {
        return new LeaseOutcome("failed " + status + " " + retryAfterSeconds);
    }

    OptionalLong overtakenBy() {
        return text.startsWith(OVERTAKEN)
                ? OptionalLong.of(Long.parseLong(text.substring(OVERTAKEN.length())))
                : OptionalLong.empty();
    }

    /** An outcome that a later version wrote leaves the waiter to fetch for itself. */
    Claim toClaim(long nonce) {
        List<String> words = List.of(text.split(" "));
        if (words.get(0).equals("failed")) {
            return new Claim.Failed(Integer.parseInt(words.get(1)), Long.parseLong(words.get(2)));
        }
        boolean replacesEntry = words.get(0).equals("unshareable");
        for (Reason reason : Reason.values()) {
            if (equals(unshareable(reason, replacesEntry))) {
                return new Claim.Unshareable(reason, replacesEntry);
            }
            if (equals(recentlyUnshareable(reason))) {
                return new Claim.RecentlyUnshareable(reason);
            }
        }
        return new Claim.Granted(new Lease.Local(nonce));
    }
}
