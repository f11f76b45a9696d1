/**
 * What happened in one run, and the checker that tests it against the promises of {@code docs/reliability.md}. The run
 * may be simulated or real.
 */
@NullMarked
package dev.herdless.loadtest.history;

import org.jspecify.annotations.NullMarked;
