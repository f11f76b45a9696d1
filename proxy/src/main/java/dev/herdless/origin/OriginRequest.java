package dev.herdless.origin;

import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import io.netty.handler.codec.http.HttpMethod;

/**
 * What goes to an origin. The origin adds the framing: {@code Content-Length} for a {@code body}, and chunks for a
 * streamed body of unknown length.
 *
 * @param target to be sent byte for byte
 * @param fields end-to-end ones, the origin's to change from here on. {@code Host} is the client's. With
 *     {@code Upgrade} among them, the request asks for that upgrade
 * @param body if the whole of it is at hand; else {@link Body#EMPTY}
 * @param streamedLength of a body that comes by {@link Call#write} instead: 0 for none, or {@code Request.UNKNOWN_LENGTH}
 * @param repeatable whether it does no harm if the origin gets it twice
 */
public record OriginRequest(
        HttpMethod method, String target, Fields fields, Body body, long streamedLength, boolean repeatable) {}
