/** The command line of the load tests. They measure Herdless only as a jar that they start and talk to. */
@NullMarked
package dev.herdless.loadtest;

import org.jspecify.annotations.NullMarked;
