package dev.herdless.policy;

/**
 * When an answer's head came.
 *
 * @param millis on this node's monotonic clock
 * @param deltaMillis how long it took
 */
public record Arrival(long millis, long wallMillis, long deltaMillis) {}
