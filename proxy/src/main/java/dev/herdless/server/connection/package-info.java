/** What client connections share in every version of HTTP: timeouts, request validation and the list of open connections. */
@NullMarked
package dev.herdless.server.connection;

import org.jspecify.annotations.NullMarked;
