package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Timings;

/** What all the actors of one history share. */
record Stage(World world, History history, Timings terms, ModelRedis redis) {}
