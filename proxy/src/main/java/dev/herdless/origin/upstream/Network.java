package dev.herdless.origin.upstream;

import dev.herdless.budget.BufferBudget;
import dev.herdless.origin.dns.DnsResolver;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Transport;
import io.netty.channel.EventLoopGroup;

/** The I/O resources, the budget and the clock that all origins share. */
record Network(Transport transport, EventLoopGroup loops, BufferBudget budget, Clock clock, DnsResolver resolver) {}
