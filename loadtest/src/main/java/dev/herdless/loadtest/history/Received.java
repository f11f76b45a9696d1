package dev.herdless.loadtest.history;

import dev.herdless.http.Fields;
import dev.herdless.loadtest.history.ReadResult.Served;

/**
 * What a client has got of a response.
 *
 * @param stored whether {@code Cache-Status} says so
 * @param firstByteNanos when the body began; {@code headNanos} if none of it came
 */
@SuppressWarnings("ArrayRecordComponent") // It is read once, and never compared.
public record Received(
        int status, Fields fields, Served served, boolean stored, long headNanos, long firstByteNanos, byte[] body) {}
