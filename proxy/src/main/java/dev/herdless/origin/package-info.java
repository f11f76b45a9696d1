/** Connections to origins, balancing and limits. Knows nothing of what is cached. */
@NullMarked
package dev.herdless.origin;

import org.jspecify.annotations.NullMarked;
