/** What the machine provides: time, random numbers, threads and the log. Knows nothing of HTTP or caching. */
@NullMarked
package dev.herdless.runtime;

import org.jspecify.annotations.NullMarked;
