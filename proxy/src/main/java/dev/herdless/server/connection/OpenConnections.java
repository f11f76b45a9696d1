package dev.herdless.server.connection;

import io.netty.util.concurrent.EventExecutor;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The open connections of one event loop, oldest first. Only that loop uses it. */
public final class OpenConnections {
    /** How many of the oldest are looked at to find one that can make room. */
    private static final int SHED_CANDIDATES = 64;

    private final Set<ClientConnection> open = new LinkedHashSet<>();
    private final AtomicInteger openInNode;
    private boolean draining;

    public OpenConnections(EventExecutor loop, AtomicInteger openInNode) {
        this.openInNode = openInNode;
        loop.scheduleWithFixedDelay(() -> List.copyOf(open).forEach(ClientConnection::tick), 1, 1, TimeUnit.SECONDS);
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

    /** Closes an old connection that has nothing under way. False if none was found. */
    public boolean shedOne() {
        for (ClientConnection connection : open.stream().limit(SHED_CANDIDATES).toList()) {
            if (connection.isIdle()) {
                remove(connection);
                connection.close();
                return true;
            }
            // To the back, so that the next search starts with others.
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
}
