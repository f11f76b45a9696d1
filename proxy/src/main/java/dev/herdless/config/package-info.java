/**
 * Turns YAML, variables and flags into the immutable settings that the other packages declare, and reports every
 * mistake in one go. Starts nothing and connects to nothing.
 */
@NullMarked
package dev.herdless.config;

import org.jspecify.annotations.NullMarked;
