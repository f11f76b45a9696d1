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
 * The IP addresses of one origin server. Shared by all event loops.
 *
 * <p>While the server is in use, its name is looked up again every few seconds, whatever the TTL. The lookup runs in
 * the background and connections use the previous addresses meanwhile. Those also stay in use while name servers fail:
 * see {@link Resolution}.
 */
public final class ServerAddresses {
    public static final long REFRESH_MILLIS = 5_000;
    private static final long REFRESH_AFTER_FAILURE_MILLIS = 250;

    /** Addresses not looked up for this long may belong to another host by now, so a connection waits for a lookup. */
    private static final long MAX_AGE_MILLIS = 30_000;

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
        this.lookedUpMillis = clock.millis() - MAX_AGE_MILLIS;
    }

    /** All addresses, starting with the one that worked last. The future may complete on another event loop. */
    public CompletableFuture<List<InetAddress>> inConnectOrder(EventLoop loop) {
        long nowMillis = clock.millis();
        // Read the time before the addresses. A lookup writes them in the other order, so old ones never seem recent.
        boolean recent = nowMillis - lookedUpMillis < MAX_AGE_MILLIS;
        List<InetAddress> last = known.addresses();
        boolean usable = fixed || (recent && !last.isEmpty());
        refreshIfOlder(last.isEmpty() ? 0 : REFRESH_MILLIS, nowMillis, loop);
        InetAddress first = lastReached;
        return (usable ? CompletableFuture.completedFuture(last) : lookup)
                .thenApply(all -> all.stream()
                        .sorted(Comparator.comparing(address -> !address.equals(first)))
                        .toList());
    }

    /** Whether the name still has this address, so that a pooled connection to it may be reused. */
    public boolean stillContains(InetAddress address, long nowMillis, EventLoop loop) {
        refreshIfOlder(REFRESH_MILLIS, nowMillis, loop);
        return fixed || known.addresses().contains(address);
    }

    public void onReached(InetAddress address) {
        lastReached = address;
    }

    /** Looks the name up again early, because the server may have restarted at another address. */
    public void onAllUnreachable(EventLoop loop) {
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
        Future<List<InetAddress>> response = resolver.lookUp(host, queryTimeout, queries, loop);
        response.addListener(done -> {
            Resolution updated = known.updatedBy(response.isSuccess() ? response.getNow() : List.of(), queries);
            known = updated;
            lookedUpMillis = clock.millis();
            if (updated.addresses().isEmpty()) {
                result.completeExceptionally(response.cause());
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
