/** What is measured and what is expected of it. Set-up belongs to the rig. */
@NullMarked
package dev.herdless.loadtest.scenario;

import org.jspecify.annotations.NullMarked;
