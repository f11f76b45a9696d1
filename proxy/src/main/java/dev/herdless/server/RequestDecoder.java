package dev.herdless.server;

import dev.herdless.http.DecodedFields;
import dev.herdless.http.FieldName;
import dev.herdless.http.Header;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;

/** Netty's decoder, tuned through its hooks: it fills {@code Fields} and makes no new object for a name it has seen. */
final class RequestDecoder extends HttpRequestDecoder {
    private boolean inHead;
    private boolean sawLength;

    RequestDecoder() {
        super(DecodedFields.decoderConfig());
    }

    /** Whether some of a request's head has come, but not all. */
    boolean isWithinHead() {
        return inHead || actualReadableBytes() > 0;
    }

    void headEnded() {
        inHead = false;
    }

    @Override
    protected HttpMessage createMessage(String[] initialLine) {
        inHead = true;
        sawLength = false;
        HttpVersion version =
                initialLine[2].equals("HTTP/1.1") ? HttpVersion.HTTP_1_1 : HttpVersion.valueOf(initialLine[2]);
        // The target is checked by RequestReader, for every version of HTTP alike.
        return new DefaultHttpRequest(
                version, HttpMethod.valueOf(initialLine[0]), initialLine[1], new DecodedFields(), false);
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
        FieldName name = FieldName.of(line, start, length);
        if (name.is(Header.CONTENT_LENGTH)) {
            // Netty lets an HTTP/1.0 request have two.
            if (sawLength) {
                throw new IllegalArgumentException("more than one Content-Length");
            }
            sawLength = true;
        }
        return name.spelling();
    }
}
