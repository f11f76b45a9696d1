/** The scenarios: what each measures and what it expects. The {@code rig} package starts the processes. */
@NullMarked
package dev.herdless.loadtest.scenario;

import org.jspecify.annotations.NullMarked;
