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
 * Resolves names without blocking: first from the hosts file, then with the machine's name servers and search domains.
 *
 * @param customizer changes the configuration of each Netty resolver, for example to use other name servers
 */
public record DnsResolver(Transport transport, Consumer<DnsNameResolverBuilder> customizer) {
    /** Each lookup gets a new Netty resolver, so it has no cache, rereads the hosts file and uses a new source port. */
    public Future<List<InetAddress>> lookUp(String host, Duration queryTimeout, DnsQueries queries, EventLoop loop) {
        try {
            DnsNameResolverBuilder builder = new DnsNameResolverBuilder(loop)
                    .datagramChannelFactory(transport.datagrams())
                    .socketChannelFactory(transport.sockets())
                    .hostsFileEntriesResolver(new DefaultHostsFileEntriesResolver())
                    .dnsQueryLifecycleObserverFactory(queries)
                    .completeOncePreferredResolved(false)
                    .queryTimeoutMillis(queryTimeout.toMillis());
            customizer.accept(builder);
            DnsNameResolver resolver = builder.build();
            return resolver.resolveAll(host).addListener(done -> resolver.close());
        } catch (RuntimeException noSocket) {
            return loop.newFailedFuture(noSocket);
        }
    }
}
