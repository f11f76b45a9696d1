/** Client connections: listening, TLS, HTTP/1.1 and HTTP/2, and writing answers. Makes no decision about caching. */
@NullMarked
package dev.herdless.server;

import org.jspecify.annotations.NullMarked;
