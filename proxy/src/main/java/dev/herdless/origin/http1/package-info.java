/** HTTP/1.1 connections to origin servers: connecting, pooling, writing requests and reading responses. */
@NullMarked
package dev.herdless.origin.http1;

import org.jspecify.annotations.NullMarked;
