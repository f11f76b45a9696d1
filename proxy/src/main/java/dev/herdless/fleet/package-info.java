/** What nodes share: envelopes, leases, purges, overrides and members. Knows nothing of origins or clients. */
@NullMarked
package dev.herdless.fleet;

import org.jspecify.annotations.NullMarked;
