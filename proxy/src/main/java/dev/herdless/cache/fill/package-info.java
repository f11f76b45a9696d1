/** Gets a key's response once for all requests that wait for it, from the fleet or from the origin. */
@NullMarked
package dev.herdless.cache.fill;

import org.jspecify.annotations.NullMarked;
