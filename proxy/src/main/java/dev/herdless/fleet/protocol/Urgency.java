package dev.herdless.fleet.protocol;

/** Whether a client's request is waiting for a command. */
public enum Urgency {
    /** The command fails after the timeout, and at once while the breaker is open. */
    URGENT,
    /** The command is sent even while the breaker is open, and only times out with its whole session. */
    BACKGROUND
}
