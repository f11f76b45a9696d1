/** Shadow mode: simulates a cache beside a route that passes every request, and reports what caching would do. */
@NullMarked
package dev.herdless.insight.shadow;

import org.jspecify.annotations.NullMarked;
