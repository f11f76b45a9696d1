package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.protocol.FleetStore.Subscriber;
import dev.herdless.fleet.protocol.StoreException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The model of one Redis master with a replica that lags: its data, its subscribers, and the ways in which it fails.
 * {@code FleetStoreContract} checks that it behaves as a real Redis with Herdless's scripts does.
 */
final class ModelRedis {
    private final World world;
    private final Omission omission;

    /** By node id. Each takes a message, which is a call on that node's subscriber. */
    private final Map<Long, Consumer<Consumer<Subscriber>>> subscriptions = new LinkedHashMap<>();

    private ModelResources resources;
    private ModelStreams streams;
    private ModelResources replicaResources;
    private ModelStreams replicaStreams;
    private long replicationId = 1;
    private long fullUntilNanos;

    ModelRedis(World world, Omission omission) {
        this.world = world;
        this.omission = omission;
        flush();
        replicate();
    }

    ModelResources resources() {
        return resources;
    }

    ModelStreams streams() {
        return streams;
    }

    long replicationId() {
        return replicationId;
    }

    /** Replaces the node's earlier subscription. */
    void subscribe(long nodeId, Consumer<Consumer<Subscriber>> subscription) {
        subscriptions.put(nodeId, subscription);
    }

    void publish(long nodeId, Consumer<Subscriber> message) {
        Consumer<Consumer<Subscriber>> subscription = subscriptions.get(nodeId);
        if (subscription != null) {
            subscription.accept(message);
        }
    }

    /** A full Redis refuses envelopes, their segments and what is written to relays, and nothing else. */
    void requireMemory() {
        if (world.nanos() < fullUntilNanos) {
            throw new StoreException("OOM");
        }
    }

    void beFull(long forNanos) {
        fullUntilNanos = Math.max(fullUntilNanos, world.nanos() + forNanos);
    }

    void flush() {
        resources = new ModelResources(world, omission, this::publish);
        streams = new ModelStreams(world, message -> subscriptions.values().forEach(each -> each.accept(message)));
    }

    /** The replica catches up, and then lags from this moment. */
    void replicate() {
        replicaResources = resources.copy();
        replicaStreams = streams.copy();
    }

    /** The replica takes over with its old data. The caller must cut all connections. */
    void failOver() {
        resources = replicaResources.copy();
        streams = replicaStreams.copy();
        replicationId++;
    }
}
