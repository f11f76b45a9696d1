package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Terms;

/** What all the actors of one history share. */
record Stage(World world, History history, Terms terms, ModelRedis redis) {}
