/**
 * The fleet's store in Redis: the Lua scripts, the names of the keys, and the binary formats. Nodes of different
 * releases share one Redis during an upgrade, so all three must stay compatible. {@code docs/fleet.md} describes them.
 */
@NullMarked
package dev.herdless.fleet.redis;

import org.jspecify.annotations.NullMarked;
