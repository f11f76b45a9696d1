/** HTTP/2 on a client connection. */
@NullMarked
package dev.herdless.server.http2;

import org.jspecify.annotations.NullMarked;
