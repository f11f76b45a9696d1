/**
 * What happened in one run, and the checker that holds it against the promises of {@code docs/reliability.md}. Knows
 * nothing of whether the run was simulated or real.
 */
@NullMarked
package dev.herdless.loadtest.history;

import org.jspecify.annotations.NullMarked;
