/**
 * Turns YAML, environment variables and flags into the immutable settings that the other packages declare, and reports
 * all mistakes in one run. It starts nothing and connects to nothing.
 *
 * <p>Start at {@link Inputs}. {@link ConfigDocument} parses the text, the classes named {@code ...Reader} take their
 * values from its {@link Section}s, and {@link SettingsPrinter} writes the result back for {@code --print}. A new route
 * setting goes into {@link RouteSettings}.
 */
@NullMarked
package dev.herdless.config;

import org.jspecify.annotations.NullMarked;
