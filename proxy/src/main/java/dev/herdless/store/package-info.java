/** The envelope, the memory tier and what has been purged. Knows nothing of Redis, origins or clients. */
@NullMarked
package dev.herdless.store;

import org.jspecify.annotations.NullMarked;
