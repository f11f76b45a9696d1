/**
 * Several nodes' real cache, policy and store code in one thread, on a fake clock. A seed determines everything. The
 * clients, the origin, Redis and the code that speaks to it are models.
 */
@NullMarked
package dev.herdless.loadtest.simulation;

import org.jspecify.annotations.NullMarked;
