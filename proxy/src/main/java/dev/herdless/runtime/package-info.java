/** What the machine provides: time and event loops. Knows nothing of HTTP or caching. */
@NullMarked
package dev.herdless.runtime;

import org.jspecify.annotations.NullMarked;
