/** Counters and histograms, and their output in the Prometheus text format. */
@NullMarked
package dev.herdless.insight.metrics;

import org.jspecify.annotations.NullMarked;
