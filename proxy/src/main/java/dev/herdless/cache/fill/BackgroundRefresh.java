package dev.herdless.cache.fill;

import io.netty.util.concurrent.EventExecutor;

/** Takes the place of the requester on a flight that no client waits for. */
public final class BackgroundRefresh implements Waiter {
    private final EventExecutor loop;

    private BackgroundRefresh(EventExecutor loop) {
        this.loop = loop;
    }

    public static void start(Flights flights, FillRequest fill, EventExecutor loop) {
        BackgroundRefresh refresh = new BackgroundRefresh(loop);
        Flight flight = flights.joinOrCreate(fill, refresh);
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
    public void finished(Flight flight, FillResult result) {}
}
