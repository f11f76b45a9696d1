/** Tables, charts and failed expectations. It does not know how a figure was measured. */
@NullMarked
package dev.herdless.loadtest.report;

import org.jspecify.annotations.NullMarked;
