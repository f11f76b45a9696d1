/** HTTP/1.0 and HTTP/1.1 on a client connection. */
@NullMarked
package dev.herdless.server.http1;

import org.jspecify.annotations.NullMarked;
