/**
 * The caching rules, as pure functions. The current time and random numbers are arguments, and nothing here knows of
 * storage, Redis or sockets.
 *
 * <p>A request meets the rules in this order:
 *
 * <ol>
 *   <li>{@link Routes} finds its {@link Route}.
 *   <li>{@link KeyPolicy} gives it a {@link Key}, or makes it bypass the cache.
 *   <li>{@link ServingPolicy} decides whether a stored entry may serve it, and whether a refresh is due.
 *   <li>On a miss, {@link StoragePolicy} decides whether the origin's response may be stored, and for how long.
 *   <li>For a write, {@link Invalidation} lists what must be purged.
 * </ol>
 */
@NullMarked
package dev.herdless.policy;

import org.jspecify.annotations.NullMarked;
