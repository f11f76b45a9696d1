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
 * One event loop's connections to one server, and that loop's alone. One sweep watches the time for all of them, so
 * that no request needs a timer.
 */
public final class ConnectionPool {
    public static final long IDLE_MILLIS = 30_000;

    /** Servers close idle connections after a second or more, so one that is younger is not about to be closed. */
    public static final long SURELY_OPEN_MILLIS = 500;

    public static final long SWEEP_MILLIS = 100;

    private final EventLoop loop;
    private final OriginConnector dialer;
    private final Clock clock;
    private final Set<OriginConnection> open = new HashSet<>();
    private final ArrayDeque<OriginConnection> idle = new ArrayDeque<>();
    private boolean sweeping;
    private volatile boolean retired;

    public ConnectionPool(EventLoop loop, OriginConnector dialer, Clock clock) {
        this.loop = loop;
        this.dialer = dialer;
        this.clock = clock;
    }

    /**
     * The idle connection that was used last, if there is a fit one.
     *
     * @param canResend whether the request can be sent again, should the server be closing that connection just now
     */
    public @Nullable OriginConnection take(boolean canResend, long nowMillis) {
        for (OriginConnection connection = idle.pollLast(); connection != null; connection = idle.pollLast()) {
            if (!connection.isOpen() || !dialer.addresses().stillInclude(connection.address(), nowMillis, loop)) {
                connection.close();
            } else if (connection.idleMillis(nowMillis) < (canResend ? IDLE_MILLIS : SURELY_OPEN_MILLIS)) {
                return connection;
            } else {
                connection.close();
                break;
            }
        }
        return null;
    }

    public Future<OriginConnection> dial() {
        return dialer.dial(this, loop);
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
        List.copyOf(open).forEach(connection -> connection.checkTime(nowMillis));
    }
}
