/**
 * Runs several nodes in one thread, on a fake clock. Each node is the real cache, store and fleet protocol. Only the
 * outside world is faked: the clients, the origin, the network, and Redis with its scripts. A seed determines everything.
 */
@NullMarked
package dev.herdless.loadtest.simulation;

import org.jspecify.annotations.NullMarked;
