/** What the server hands to the cache: one request, and the means to respond to it, whatever its version of HTTP. */
@NullMarked
package dev.herdless.exchange;

import org.jspecify.annotations.NullMarked;
