package dev.herdless.origin.upstream;

import dev.herdless.origin.dns.DnsResolver;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.Transport;
import io.netty.channel.EventLoopGroup;

/** The I/O resources and the clock that all origins share. */
record Network(Transport transport, EventLoopGroup loops, Clock clock, DnsResolver resolver) {}
