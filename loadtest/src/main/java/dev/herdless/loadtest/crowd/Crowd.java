package dev.herdless.loadtest.crowd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.herdless.loadtest.crowd.Client.Endpoint;
import dev.herdless.runtime.Transport;
import io.netty.channel.EventLoop;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Clients that arrive on a schedule, whether or not the earlier ones have been served. Each takes an open connection
 * that has room, or opens one. Nothing is retried.
 *
 * <p>All crowds share one event loop, which owns all state in this package.
 */
public final class Crowd {
    static final Transport TRANSPORT = Transport.named("epoll");
    static final EventLoop LOOP = TRANSPORT.newDaemonLoops("crowd", 1).next();

    /** Within Linux's default range of 28,232 local ports, and leaving a fifth of the files to the sample origin. */
    private static final long MAX_CONNECTIONS = Math.min(
            24_000,
            ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount()
                    * 4
                    / 5);

    /** A schedule that has fallen behind lets the loop read after this many arrivals. */
    private static final int MAX_ARRIVALS_IN_A_ROW = 100;

    final CrowdResult result = new CrowdResult();
    private final int count;
    private final double gapNanos;
    private final IntFunction<Client> clients;
    private final long startNanos = System.nanoTime();
    private final Set<Transfer> inProgress = new HashSet<>();
    private final Set<Connection> connections = new HashSet<>();
    private final Map<Endpoint, Set<Connection>> withRoom = new HashMap<>();
    private final CompletableFuture<Void> allArrived = new CompletableFuture<>();
    private final CompletableFuture<CrowdResult> allEnded = new CompletableFuture<>();
    private int arrived;

    private Crowd(int count, double gapNanos, IntFunction<Client> clients) {
        this.count = count;
        this.gapNanos = gapNanos;
        this.clients = clients;
    }

    /** Starts evenly spaced clients. The function is called in order from zero, on the crowd's thread. */
    public static Crowd arriving(int count, double perSecond, IntFunction<Client> clients) {
        var crowd = new Crowd(count, 1e9 / perSecond, clients);
        crowd.admitIn(0);
        return crowd;
    }

    public static Crowd atOnce(int count, IntFunction<Client> clients) {
        return arriving(count, Double.POSITIVE_INFINITY, clients);
    }

    /**
     * Waits until every client has arrived, and then at most this long for their requests to end. After that, slow
     * clients leave and the others have failed.
     */
    public CrowdResult await(Duration limit) {
        allArrived.join();
        var deadline = LOOP.schedule(
                () -> List.copyOf(inProgress).forEach(Transfer::onDeadline), limit.toNanos(), NANOSECONDS);
        allEnded.join();
        deadline.cancel(false);
        return result;
    }

    private void admitIn(long nanos) {
        LOOP.schedule(this::admitDue, nanos, NANOSECONDS).addListener(done -> {
            if (!done.isSuccess()) {
                allArrived.completeExceptionally(done.cause());
            }
        });
    }

    private void admitDue() {
        for (int inARow = 0; arrived < count; inARow++) {
            long earlyNanos = startNanos + (long) (arrived * gapNanos) - System.nanoTime();
            if (earlyNanos > 0 || inARow == MAX_ARRIVALS_IN_A_ROW) {
                admitIn(earlyNanos);
                return;
            }
            admit(clients.apply(arrived++));
        }
        allArrived.complete(null);
        finishIfAllEnded();
    }

    private void admit(Client client) {
        var endpoint = client.endpoint();
        var connection = findRoom(endpoint);
        if (connection == null) {
            if (connections.size() >= MAX_CONNECTIONS) {
                result.ended(Ending.NOT_SENT);
                return;
            }
            connection = connect(endpoint);
        }
        var transfer = new Transfer(client, this, connection);
        inProgress.add(transfer);
        connection.send(transfer);
    }

    private @Nullable Connection findRoom(Endpoint endpoint) {
        for (var candidates = withRoom(endpoint).iterator(); candidates.hasNext(); candidates.remove()) {
            var connection = candidates.next();
            if (connection.hasRoom()) {
                return connection;
            }
        }
        return null;
    }

    private Connection connect(Endpoint endpoint) {
        var connection = endpoint.protocol().isHttp2()
                ? new Http2Connection(endpoint, this)
                : new Http1Connection(endpoint, this);
        connections.add(connection);
        offer(connection);
        connection.connect();
        return connection;
    }

    private Set<Connection> withRoom(Endpoint endpoint) {
        return withRoom.computeIfAbsent(endpoint, first -> new LinkedHashSet<>());
    }

    void offer(Connection connection) {
        withRoom(connection.endpoint).add(connection);
    }

    void onClosed(Connection connection) {
        connections.remove(connection);
    }

    void onEnded(Transfer transfer, Ending ending) {
        inProgress.remove(transfer);
        result.ended(ending);
        finishIfAllEnded();
    }

    private void finishIfAllEnded() {
        if (allArrived.isDone() && inProgress.isEmpty()) {
            List.copyOf(connections).forEach(Connection::close);
            allEnded.complete(result);
        }
    }
}
