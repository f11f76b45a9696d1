/**
 * The protocol by which nodes share envelopes, leases, purges and membership. It is written against {@link
 * dev.herdless.fleet.protocol.FleetStore} and one event loop, and has no sockets, threads or randomness of its own, so
 * the simulation runs exactly this code. Start reading at {@link dev.herdless.fleet.protocol.SharedFleet}.
 *
 * <p>In this package <i>the store</i> is Redis, not {@code MemoryStore}, and an entry of a stream is one {@link
 * dev.herdless.fleet.protocol.Notice}, not a cached response.
 */
@NullMarked
package dev.herdless.fleet.protocol;

import org.jspecify.annotations.NullMarked;
