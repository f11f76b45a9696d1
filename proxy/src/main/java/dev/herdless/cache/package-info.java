/**
 * Handles each request: dispatch, lookup, responding and pass-through. It acts on what {@code policy} decides, and
 * reports to a listener. It knows no socket and no version of HTTP.
 */
@NullMarked
package dev.herdless.cache;

import org.jspecify.annotations.NullMarked;
