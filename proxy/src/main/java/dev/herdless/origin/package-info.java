/**
 * How the cache talks to an origin: the interfaces, the settings and the errors. The implementation starts in
 * {@code origin.upstream}. Knows nothing of what is cached.
 */
@NullMarked
package dev.herdless.origin;

import org.jspecify.annotations.NullMarked;
