/** Runs real nodes, a real Redis and a real origin under load and faults, and records what happens in a history. */
@NullMarked
package dev.herdless.loadtest.chaos;

import org.jspecify.annotations.NullMarked;
