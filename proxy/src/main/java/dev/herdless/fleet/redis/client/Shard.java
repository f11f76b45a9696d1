package dev.herdless.fleet.redis.client;

import dev.herdless.fleet.redis.client.RedisUrl.Address;
import io.lettuce.core.cluster.SlotHash;

/** A range of hash slots, both ends included, and the master that serves it. */
record Shard(int firstSlot, int lastSlot, Address master) {
    static Shard whole(Address master) {
        return new Shard(0, SlotHash.SLOT_COUNT - 1, master);
    }

    int slots() {
        return lastSlot - firstSlot + 1;
    }
}
