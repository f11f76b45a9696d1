package dev.herdless.policy;

/**
 * When the head of a response arrived from the origin.
 *
 * @param millis on this node's monotonic clock
 * @param wallMillis the same moment, in milliseconds since 1970
 * @param deltaMillis how long the origin took to send it
 */
public record Arrival(long millis, long wallMillis, long deltaMillis) {}
