package dev.herdless.cache;

import dev.herdless.http.Reason;
import org.jspecify.annotations.Nullable;

/**
 * How a warming ended.
 *
 * @param status the origin's, or that of the error in its place; 0 if it is not known
 * @param reason why nothing was stored; null if the response was stored
 */
public record WarmOutcome(int status, @Nullable Reason reason) {
    public boolean isStored() {
        return reason == null;
    }
}
