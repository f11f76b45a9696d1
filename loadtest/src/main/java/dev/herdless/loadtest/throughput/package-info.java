/** Requests per CPU-second of one server under wrk or h2load. It does not know which servers are compared. */
@NullMarked
package dev.herdless.loadtest.throughput;

import org.jspecify.annotations.NullMarked;
