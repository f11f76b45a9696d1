/** The node's one budget for bytes in flight, and the means to count a socket against it. */
@NullMarked
package dev.herdless.budget;

import org.jspecify.annotations.NullMarked;
