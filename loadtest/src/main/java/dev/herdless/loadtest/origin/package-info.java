/** A sample origin whose delay, size and headers each URL chooses. It knows nothing of its clients. */
@NullMarked
package dev.herdless.loadtest.origin;

import org.jspecify.annotations.NullMarked;
