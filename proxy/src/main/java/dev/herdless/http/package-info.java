/** HTTP's values, each parsed in one place. Knows nothing of routes, stored copies or connections. */
@NullMarked
package dev.herdless.http;

import org.jspecify.annotations.NullMarked;
