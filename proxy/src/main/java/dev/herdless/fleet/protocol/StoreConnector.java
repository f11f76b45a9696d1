package dev.herdless.fleet.protocol;

import java.util.concurrent.CompletableFuture;

/** Opens connections to the store. Called on the fleet's loop. */
public interface StoreConnector {
    /**
     * Adds connections to the session, checks the servers, and subscribes to this node's messages. The connector ends
     * the session when any of its connections is lost, and never reconnects by itself.
     *
     * @return fails with a {@link StoreException} that tells the operator what is wrong
     */
    CompletableFuture<FleetStore> connect(Session session, long nodeId, FleetStore.Subscriber subscriber);

    void close();
}
