package dev.herdless.loadtest.crowd;

import java.util.Locale;

/** How a client's request ended. Only {@link #FAILED} is the server's fault. */
public enum Ending {
    /** With the origin's response, byte for byte. */
    SERVED,
    /** With 503 and {@code Retry-After}. */
    REFUSED,
    /** The server gave up on a slow client. */
    DROPPED,
    /** The origin broke its body off, and the client could tell. */
    BROKEN_OFF,
    /** The client went away first. */
    LEFT,
    /** This process had no file or port left for another connection. */
    NOT_SENT,
    FAILED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
