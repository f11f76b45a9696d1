package dev.herdless.fleet.redis;

import dev.herdless.fleet.Member;
import dev.herdless.runtime.Clock;

/**
 * This node, as the parts of its fleet need it.
 *
 * @param id random, since two nodes may have one name
 * @param clock only for the times in envelopes
 */
record Self(long id, String name, Member member, Clock clock, RedisKeys keys, StoreClient link, FleetLoop loop) {}
