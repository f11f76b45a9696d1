package dev.herdless.origin.http1;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.runtime.Clock;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections from one event loop to one server. Only that loop uses the pool, so it needs no lock.
 *
 * <p>A periodic sweep closes idle connections and lets each active call check its timeout. That saves scheduling and
 * cancelling a timer for every request.
 */
public final class ConnectionPool {
    public static final long IDLE_MILLIS = 30_000;

    /** Servers wait a second or more before they close an idle connection, so one idle for less is safe to use. */
    public static final long SAFE_IDLE_MILLIS = 500;

    public static final long SWEEP_MILLIS = 100;

    private final EventLoop loop;
    private final OriginConnector connector;
    private final Clock clock;
    private final Set<OriginConnection> open = new HashSet<>();
    private final ArrayDeque<OriginConnection> idle = new ArrayDeque<>();
    private boolean sweeping;
    private volatile boolean retired;

    public ConnectionPool(EventLoop loop, OriginConnector connector, Clock clock) {
        this.loop = loop;
        this.connector = connector;
        this.clock = clock;
    }

    /**
     * Takes the most recently used idle connection, or returns null if none is usable.
     *
     * @param canResend whether the request can be retried if the server turns out to be closing the connection. If not,
     *     only a connection that was in use a moment ago will do
     */
    public @Nullable OriginConnection take(boolean canResend, long nowMillis) {
        for (OriginConnection connection = idle.pollLast(); connection != null; connection = idle.pollLast()) {
            if (!connection.isOpen() || !connector.addresses().stillContains(connection.address(), nowMillis, loop)) {
                connection.close();
            } else if (connection.idleMillis(nowMillis) < (canResend ? IDLE_MILLIS : SAFE_IDLE_MILLIS)) {
                return connection;
            } else {
                // The others have been idle even longer. Close this one, so that its replacement does not grow the
                // pool.
                connection.close();
                break;
            }
        }
        return null;
    }

    public Future<OriginConnection> connect() {
        return connector.connect(this, loop);
    }

    public void put(OriginConnection connection) {
        connection.idleSince(clock.millis());
        idle.addLast(connection);
    }

    void opened(OriginConnection connection) {
        open.add(connection);
        sweepSoon();
    }

    void closed(OriginConnection connection) {
        open.remove(connection);
    }

    /** From now on idle connections are closed. Any thread may call it. */
    public void retire() {
        retired = true;
    }

    private void sweepSoon() {
        if (!sweeping && !open.isEmpty()) {
            sweeping = true;
            loop.schedule(this::sweep, SWEEP_MILLIS, MILLISECONDS);
        }
    }

    private void sweep() {
        sweeping = false;
        sweepSoon();
        long nowMillis = clock.millis();
        idle.removeIf(connection -> {
            if (retired || connection.idleMillis(nowMillis) >= IDLE_MILLIS) {
                connection.close();
            }
            return !connection.isOpen();
        });
        List.copyOf(open).forEach(connection -> connection.tick(nowMillis));
    }
}
