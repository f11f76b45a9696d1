/** Finds settings worth changing on a route, from samples of its requests. Advice is only shown, never applied. */
@NullMarked
package dev.herdless.insight.advice;

import org.jspecify.annotations.NullMarked;
