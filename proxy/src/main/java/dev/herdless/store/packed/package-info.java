/**
 * The packed tier of the memory store: records of bytes in segments off the heap, their index, their compression and
 * their eviction. It does not know what a record means.
 */
@NullMarked
package dev.herdless.store.packed;

import org.jspecify.annotations.NullMarked;
