/** The commands, and the one place where the parts are wired together. No other package knows this one. */
@NullMarked
package dev.herdless.cli;

import org.jspecify.annotations.NullMarked;
