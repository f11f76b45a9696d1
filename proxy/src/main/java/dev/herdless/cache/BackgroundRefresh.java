package dev.herdless.cache;

import io.netty.util.concurrent.EventExecutor;

/** Stands in for a requester on a flight that nobody waits for. */
final class BackgroundRefresh implements Waiter {
    private final EventExecutor loop;

    private BackgroundRefresh(EventExecutor loop) {
        this.loop = loop;
    }

    static void start(Parts parts, FillRequest errand, EventExecutor loop) {
        BackgroundRefresh refresh = new BackgroundRefresh(loop);
        Flight flight = parts.flights().board(parts, errand, refresh);
        if (flight.isRequester(refresh)) {
            flight.start();
        } else {
            // Another loop began the same refresh a moment ago.
            flight.leave(refresh);
        }
    }

    @Override
    public EventExecutor loop() {
        return loop;
    }

    @Override
    public void finished(Flight flight, FillResult landing) {}
}
