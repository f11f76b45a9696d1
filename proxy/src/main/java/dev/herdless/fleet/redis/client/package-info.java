/** Connections to one Redis server, to a master found through Sentinel, or to a Cluster. Knows nothing of caching. */
@NullMarked
package dev.herdless.fleet.redis.client;

import org.jspecify.annotations.NullMarked;
