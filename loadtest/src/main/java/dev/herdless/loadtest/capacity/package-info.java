/** Fills a cache with documents that all differ, and finds how many of them it holds. */
@NullMarked
package dev.herdless.loadtest.capacity;

import org.jspecify.annotations.NullMarked;
