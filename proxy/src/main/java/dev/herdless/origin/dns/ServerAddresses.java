package dev.herdless.origin.dns;

import dev.herdless.runtime.Clock;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Where one server's name leads. While it is in use it is looked up again in the background, whatever its TTL says,
 * and the last addresses serve while name servers fail (see {@link Resolution}). All loops share it.
 */
public final class ServerAddresses {
    public static final long REFRESH_MILLIS = 5_000;
    private static final long REFRESH_AFTER_FAILURE_MILLIS = 250;

    /** Addresses that have lain unused for this long may be someone else's, so a connection waits for the lookup. */
    private static final long TRUSTED_MILLIS = 30_000;

    private final String host;
    private final Duration queryTimeout;
    private final DnsResolver resolver;
    private final Clock clock;
    private final boolean fixed;
    private volatile Resolution known;
    private volatile @Nullable InetAddress lastReached;
    private volatile long lookedUpMillis;
    private volatile CompletableFuture<List<InetAddress>> lookup;

    public ServerAddresses(String host, Duration queryTimeout, DnsResolver resolver, Clock clock) {
        this.host = host;
        this.queryTimeout = queryTimeout;
        this.resolver = resolver;
        this.clock = clock;
        this.known = new Resolution(withoutLookup(host), Set.of());
        this.fixed = !known.addresses().isEmpty();
        this.lookup = CompletableFuture.completedFuture(known.addresses());
        this.lookedUpMillis = clock.millis() - TRUSTED_MILLIS;
    }

    /** All of them, beginning with the one that worked last. It may complete on another loop. */
    public CompletableFuture<List<InetAddress>> toTry(EventLoop loop) {
        long nowMillis = clock.millis();
        // Read before the addresses, which a lookup writes first, so that old ones are never taken for recent.
        boolean recent = nowMillis - lookedUpMillis < TRUSTED_MILLIS;
        List<InetAddress> last = known.addresses();
        boolean trusted = fixed || (recent && !last.isEmpty());
        refreshIfOlder(last.isEmpty() ? 0 : REFRESH_MILLIS, nowMillis, loop);
        InetAddress first = lastReached;
        return (trusted ? CompletableFuture.completedFuture(last) : lookup)
                .thenApply(all -> all.stream()
                        .sorted(Comparator.comparing(address -> !address.equals(first)))
                        .toList());
    }

    /** Whether a connection to this address still leads to the server. */
    public boolean stillInclude(InetAddress address, long nowMillis, EventLoop loop) {
        refreshIfOlder(REFRESH_MILLIS, nowMillis, loop);
        return fixed || known.addresses().contains(address);
    }

    public void reached(InetAddress address) {
        lastReached = address;
    }

    /** The server may have come back at another address. */
    public void noneReached(EventLoop loop) {
        refreshIfOlder(REFRESH_AFTER_FAILURE_MILLIS, clock.millis(), loop);
    }

    private void refreshIfOlder(long ageMillis, long nowMillis, EventLoop loop) {
        if (!fixed && nowMillis - lookedUpMillis >= ageMillis && lookup.isDone()) {
            refresh(loop);
        }
    }

    private synchronized void refresh(EventLoop loop) {
        if (!lookup.isDone()) {
            return;
        }
        CompletableFuture<List<InetAddress>> result = new CompletableFuture<>();
        lookup = result;
        DnsQueries queries = new DnsQueries();
        Future<List<InetAddress>> answer = resolver.lookUp(host, queryTimeout, queries, loop);
        answer.addListener(done -> {
            Resolution updated = known.updatedBy(answer.isSuccess() ? answer.getNow() : List.of(), queries);
            known = updated;
            lookedUpMillis = clock.millis();
            if (updated.addresses().isEmpty()) {
                result.completeExceptionally(answer.cause());
            } else {
                result.complete(updated.addresses());
            }
        });
    }

    /** RFC 6761 §6.3: localhost is both loopback addresses, even where the hosts file gives it only one. */
    private static List<InetAddress> withoutLookup(String host) {
        if (host.equalsIgnoreCase("localhost")) {
            return List.of(NetUtil.LOCALHOST4, NetUtil.LOCALHOST6);
        }
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
        return literal == null ? List.of() : List.of(literal);
    }
}
