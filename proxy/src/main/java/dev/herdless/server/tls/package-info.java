/** The server's certificate and key, and TLS for client connections. */
@NullMarked
package dev.herdless.server.tls;

import org.jspecify.annotations.NullMarked;
