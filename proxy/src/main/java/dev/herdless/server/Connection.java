package dev.herdless.server;

/** A client's connection, as its event loop's {@link Connections} looks after it. */
interface Connection {
    /** Called once a second, so that no request needs a timer of its own. */
    void tick();

    /** Whether closing it would break off no answer. */
    boolean isIdle();

    /** Finish what is under way, take no more, and close. */
    void drain();

    void close();
}
