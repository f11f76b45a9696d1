/** Tracks whether each origin server is healthy, from the outcome of requests and of health checks. */
@NullMarked
package dev.herdless.origin.health;

import org.jspecify.annotations.NullMarked;
