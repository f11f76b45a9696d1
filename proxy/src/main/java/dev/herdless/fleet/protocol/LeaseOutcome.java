package dev.herdless.fleet.protocol;

import dev.herdless.fleet.Claim;
import dev.herdless.fleet.Lease;
import dev.herdless.http.Reason;
import java.util.List;
import java.util.OptionalLong;

/** How a fetch ended without an envelope, as the text that the store passes to the nodes that waited. */
public record LeaseOutcome(String text) {
    /** One of the waiters takes over. */
    public static final LeaseOutcome NONE = new LeaseOutcome("");

    /** The response cannot be stored. The waiters fetch in parallel, since taking over would make them queue. */
    public static final LeaseOutcome NOT_STORED = new LeaseOutcome("not-held");

    private static final String OVERTAKEN = "overtaken ";

    /** @param number of the entry in the broad stream whose purge made the response useless */
    static LeaseOutcome overtaken(long number) {
        return new LeaseOutcome(OVERTAKEN + number);
    }

    /** For nodes that ask later. {@link #unshareable} is for those that waited. */
    static LeaseOutcome recentlyUnshareable(Reason reason) {
        return new LeaseOutcome("recently " + reason.name());
    }

    static LeaseOutcome unshareable(Reason reason, boolean replacesEntry) {
        return new LeaseOutcome((replacesEntry ? "unshareable " : "aside ") + reason.name());
    }

    public static LeaseOutcome failed(int status, long retryAfterSeconds) {
        return new LeaseOutcome("failed " + status + " " + retryAfterSeconds);
    }

    OptionalLong overtakenBy() {
        return text.startsWith(OVERTAKEN)
                ? OptionalLong.of(Long.parseLong(text.substring(OVERTAKEN.length())))
                : OptionalLong.empty();
    }

    /** For {@link #NOT_STORED}, or an outcome that only a later release knows, the waiter fetches for itself. */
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
