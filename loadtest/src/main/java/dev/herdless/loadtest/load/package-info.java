/** Sends requests on a schedule to any server, and records their outcomes. */
@NullMarked
package dev.herdless.loadtest.load;

import org.jspecify.annotations.NullMarked;
