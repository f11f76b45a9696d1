/** HTTP's values, each parsed and written in one place. Knows nothing of routes, cache entries or connections. */
@NullMarked
package dev.herdless.http;

import org.jspecify.annotations.NullMarked;
