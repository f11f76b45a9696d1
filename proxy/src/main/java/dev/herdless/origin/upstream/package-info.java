/** Implements {@link dev.herdless.origin.Origin}: the concurrency limit, load balancing, retries and timeouts. */
@NullMarked
package dev.herdless.origin.upstream;

import org.jspecify.annotations.NullMarked;
