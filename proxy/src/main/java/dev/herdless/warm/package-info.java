/** Fetches URLs before clients ask for them: the schedules, and the queue that paces them. */
@NullMarked
package dev.herdless.warm;

import org.jspecify.annotations.NullMarked;
