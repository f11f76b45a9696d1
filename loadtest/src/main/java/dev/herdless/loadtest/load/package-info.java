/** Requests sent on a schedule, and what became of them. It does not know which server answers. */
@NullMarked
package dev.herdless.loadtest.load;

import org.jspecify.annotations.NullMarked;
