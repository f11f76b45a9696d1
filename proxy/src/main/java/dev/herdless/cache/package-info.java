/**
 * The way of a request: hits, flights, refreshes, warming and what passes through. It acts on the verdicts of
 * {@code policy} and reports to a listener. Knows no socket and no version of HTTP.
 */
@NullMarked
package dev.herdless.cache;

import org.jspecify.annotations.NullMarked;
