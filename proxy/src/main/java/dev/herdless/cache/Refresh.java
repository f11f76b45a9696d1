package dev.herdless.cache;

import io.netty.util.concurrent.EventExecutor;

/** Stands in for a requester on a flight that nobody waits for. */
final class Refresh implements Waiter {
    private final EventExecutor loop;

    private Refresh(EventExecutor loop) {
        this.loop = loop;
    }

    static void start(Parts parts, Errand errand, EventExecutor loop) {
        Refresh refresh = new Refresh(loop);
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
    public void landed(Flight flight, Landing landing) {}
}
