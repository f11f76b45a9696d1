/**
 * Many clients that may be slow, stall or leave, over every protocol. Unlike {@code load}, this keeps no body: it checks
 * the bytes as they come.
 */
@NullMarked
package dev.herdless.loadtest.crowd;

import org.jspecify.annotations.NullMarked;
