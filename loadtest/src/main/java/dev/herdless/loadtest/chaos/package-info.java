/** Real nodes, a real Redis and a real origin under load and faults. What they do goes into a history. */
@NullMarked
package dev.herdless.loadtest.chaos;

import org.jspecify.annotations.NullMarked;
