package dev.herdless.fleet.redis;

import dev.herdless.http.Digest;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The names of keys and channels. Redis Cluster hashes only the part in braces. */
record RedisKeys(String prefix) {
    /** The keys of one resource, which all lie in one hash slot. */
    record Resource(String record) {
        String entry(Digest variant) {
            return record + ":entry:" + variant;
        }

        String lease(Digest variant) {
            return record + ":lease:" + variant;
        }

        String vary(Digest base) {
            return record + ":vary:" + base;
        }

        String unshareable(Digest variant) {
            return record + ":unshareable:" + variant;
        }

        String outcome(long leaseToken) {
            return record + ":outcome:" + leaseToken;
        }

        /** {@code resource.lua} builds the same name. */
        String segment(long leaseToken, int index) {
            return record + ":body:" + leaseToken + ":" + index;
        }
    }

    /** For an id, an epoch, a nonce or a lease. Never 0. */
    static long newToken() {
        return ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
    }

    Resource resource(Digest digest) {
        return new Resource(prefix + ":{" + digest + "}");
    }

    String state() {
        return fleet("state");
    }

    /** In the order that {@code fleet.lua} takes them. */
    List<String> fixed() {
        return List.of(state(), fleet("members"), fleet("overrides"), fleet("broad"), fleet("narrow"));
    }

    String turn(String job) {
        return prefix + ":turn:" + Digest.of(job);
    }

    /** The channel that tells all nodes that a stream has grown. */
    String bell() {
        return prefix + ":bell";
    }

    /** The channel on which a node hears that a lease has ended. */
    String wakeUps(long node) {
        return prefix + ":wake:" + node;
    }

    /** The channel on which a node hears that another has applied its notice. */
    String confirmations(long node) {
        return prefix + ":confirm:" + node;
    }

    private String fleet(String name) {
        return prefix + ":{fleet}:" + name;
    }
}
