/** The access log. */
@NullMarked
package dev.herdless.insight.log;

import org.jspecify.annotations.NullMarked;
