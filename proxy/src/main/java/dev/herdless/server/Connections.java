package dev.herdless.server;

import io.netty.util.concurrent.EventExecutor;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The open connections of one event loop, oldest first. Only that loop uses it. */
final class Connections {
    /** How many of the oldest are looked at to find one that can make room. */
    private static final int SHED_CANDIDATES = 64;

    private final Set<Connection> open = new LinkedHashSet<>();
    private final AtomicInteger openInNode;
    private boolean draining;

    Connections(EventExecutor loop, AtomicInteger openInNode) {
        this.openInNode = openInNode;
        loop.scheduleWithFixedDelay(() -> List.copyOf(open).forEach(Connection::tick), 1, 1, TimeUnit.SECONDS);
    }

    void add(Connection connection) {
        open.add(connection);
        openInNode.incrementAndGet();
        if (draining) {
            connection.drain();
        }
    }

    void remove(Connection connection) {
        if (open.remove(connection)) {
            openInNode.decrementAndGet();
        }
    }

    /** Closes an old connection that has nothing under way. False if none was found. */
    boolean shedOne() {
        for (Connection connection : open.stream().limit(SHED_CANDIDATES).toList()) {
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

    void drain() {
        draining = true;
        List.copyOf(open).forEach(Connection::drain);
    }

    void close() {
        List.copyOf(open).forEach(Connection::close);
    }
}
