/** Listens for clients, detects their version of HTTP, and turns each request into an exchange. Makes no decision about caching. */
@NullMarked
package dev.herdless.server;

import org.jspecify.annotations.NullMarked;
