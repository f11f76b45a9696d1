package dev.herdless.fleet.protocol;

/** What the protocol has to tell the operator. Called on the fleet's loop. */
public interface FleetLog {
    void storeUsable();

    void storeUnusable(String cause);

    void breakerOpened();

    void purgesMissed();

    /** An exception that is not a {@link StoreException}. The protocol has gone on without the store. */
    void bug(Throwable failure);
}
