package dev.herdless.fleet.protocol;

import org.jspecify.annotations.Nullable;

/** An expected failure of the store or the network. Its message is for the operator, and calls the store "it". */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public StoreException(String message) {
        super(message, null, false, false);
    }

    static StoreException timeout() {
        return new StoreException("it responded too late");
    }

    /** The one that this failure is or wraps; null if there is none, which points to a bug. */
    static @Nullable StoreException in(@Nullable Throwable failure) {
        return failure == null || failure instanceof StoreException ? (StoreException) failure : in(failure.getCause());
    }
}
