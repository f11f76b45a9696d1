/** Starts, watches and stops the real programs under test. It knows no scenario. */
@NullMarked
package dev.herdless.loadtest.rig;

import org.jspecify.annotations.NullMarked;
