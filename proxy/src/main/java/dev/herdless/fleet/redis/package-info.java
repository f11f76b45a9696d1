/** The fleet, kept in Redis. The only package that knows Lettuce, Lua or the layout of the keys. */
@NullMarked
package dev.herdless.fleet.redis;

import org.jspecify.annotations.NullMarked;
