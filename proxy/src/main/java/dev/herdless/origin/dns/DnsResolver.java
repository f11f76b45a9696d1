package dev.herdless.origin.dns;

import dev.herdless.runtime.Transport;
import io.netty.channel.EventLoop;
import io.netty.resolver.DefaultHostsFileEntriesResolver;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Looks names up without blocking, by the hosts file and then by the name servers and search domains of the machine.
 *
 * @param adjustment of those sources
 */
public record DnsResolver(Transport transport, Consumer<DnsNameResolverBuilder> adjustment) {
    /** Each lookup has a resolver of its own, so it meets no cache, reads the hosts file anew and has a new port. */
    public Future<List<InetAddress>> lookUp(String host, Duration queryTimeout, DnsQueries queries, EventLoop loop) {
        try {
            DnsNameResolverBuilder builder = new DnsNameResolverBuilder(loop)
                    .datagramChannelFactory(transport.datagrams())
                    .socketChannelFactory(transport.sockets())
                    .hostsFileEntriesResolver(new DefaultHostsFileEntriesResolver())
                    .dnsQueryLifecycleObserverFactory(queries)
                    .completeOncePreferredResolved(false)
                    .queryTimeoutMillis(queryTimeout.toMillis());
            adjustment.accept(builder);
            DnsNameResolver resolver = builder.build();
            return resolver.resolveAll(host).addListener(done -> resolver.close());
        } catch (RuntimeException noSocket) {
            return loop.newFailedFuture(noSocket);
        }
    }
}
