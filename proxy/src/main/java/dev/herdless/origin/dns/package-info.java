/** Resolves the names of origin servers, and keeps their last addresses while name servers fail. */
@NullMarked
package dev.herdless.origin.dns;

import org.jspecify.annotations.NullMarked;
