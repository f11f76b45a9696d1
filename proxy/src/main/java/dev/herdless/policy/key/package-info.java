/** Decides whether a request is cacheable, and builds the key that keeps its entry apart from those of other requests. */
@NullMarked
package dev.herdless.policy.key;

import org.jspecify.annotations.NullMarked;
