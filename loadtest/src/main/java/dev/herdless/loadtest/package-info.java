/** The command line of the load tests. They know Herdless only as a jar to start and talk to. */
@NullMarked
package dev.herdless.loadtest;

import org.jspecify.annotations.NullMarked;
