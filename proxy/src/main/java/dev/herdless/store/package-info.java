/** Stored responses, the in-memory cache and the record of purges. Knows nothing of Redis, origins or clients. */
@NullMarked
package dev.herdless.store;

import org.jspecify.annotations.NullMarked;
