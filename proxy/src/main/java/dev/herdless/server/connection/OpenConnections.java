package dev.herdless.server.connection;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The open connections of one event loop, oldest first. Only that loop uses it. */
public final class OpenConnections {
    /** How many of the oldest connections {@link #closeOneIdle} examines. */
    private static final int IDLE_CANDIDATES = 64;

    private static final long PRESSURE_CHECK_MILLIS = 50;

    private final Set<ClientConnection> open = new LinkedHashSet<>();
    private final AtomicInteger openInNode;
    private final BufferBudget budget;
    private boolean draining;

    public OpenConnections(EventExecutor loop, AtomicInteger openInNode, BufferBudget budget) {
        this.budget = budget;
        this.openInNode = openInNode;
        loop.scheduleWithFixedDelay(() -> List.copyOf(open).forEach(ClientConnection::tick), 1, 1, TimeUnit.SECONDS);
        loop.scheduleWithFixedDelay(
                this::relievePressure, PRESSURE_CHECK_MILLIS, PRESSURE_CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    public BufferBudget budget() {
        return budget;
    }

    public void add(ClientConnection connection) {
        open.add(connection);
        openInNode.incrementAndGet();
        if (draining) {
            connection.drain();
        }
    }

    public void remove(ClientConnection connection) {
        if (open.remove(connection)) {
            openInNode.decrementAndGet();
        }
    }

    /** Makes room for a new connection by closing an old idle one. Returns false if none was found. */
    public boolean closeOneIdle() {
        for (ClientConnection connection : open.stream().limit(IDLE_CANDIDATES).toList()) {
            if (connection.isIdle()) {
                remove(connection);
                connection.close();
                return true;
            }
            // Move it to the end, so that the next search starts with other connections.
            open.remove(connection);
            open.add(connection);
        }
        return false;
    }

    public void drain() {
        draining = true;
        List.copyOf(open).forEach(ClientConnection::drain);
    }

    public void close() {
        List.copyOf(open).forEach(ClientConnection::close);
    }

    private void relievePressure() {
        if (budget.pressure().isAtLeast(Pressure.REFUSING)) {
            List<Stall> stalls = new ArrayList<>();
            open.forEach(connection -> connection.addStalls(stalls));
            Stall.dropLongest(stalls, budget);
        }
    }
}
