package dev.herdless.server.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.herdless.http.DecodedFields;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.server.connection.InvalidRequestException;
import dev.herdless.server.connection.RequestFactory;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersDecoder;
import io.netty.util.AsciiString;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A request's headers or trailers in HTTP/2. Netty's HPACK decoder adds each field here, and it goes straight into
 * {@link Fields}. This class makes the checks of RFC 9113 §8.2 and §8.3 in place of Netty, so that a malformed request
 * gets a 400 that says why, instead of a stream reset.
 */
final class Http2RequestHeaders extends DefaultHttp2Headers {
    /** The sum of HTTP/1's limits on the request line and the headers, plus 32 bytes per field (RFC 9113 §6.5.2). */
    static final int MAX_BYTES =
            DecodedFields.MAX_LINE_BYTES + DecodedFields.MAX_HEADER_BYTES + 32 * DecodedFields.MAX_FIELDS;

    private final Fields fields = new Fields();
    private @Nullable String method;
    private @Nullable String scheme;
    private @Nullable String authority;
    private @Nullable String path;
    private boolean anyPseudoHeader;
    private int fieldBytes;
    private @Nullable InvalidRequestException error;

    private Http2RequestHeaders() {
        super(false, false, 0);
    }

    static Http2HeadersDecoder newDecoder() {
        return new DefaultHttp2HeadersDecoder(false, false, MAX_BYTES) {
            @Override
            protected Http2Headers newHeaders() {
                return new Http2RequestHeaders();
            }
        };
    }

    /**
     * Records an error instead of throwing it. The decoder must finish the block, or its HPACK table would no longer
     * match the client's.
     */
    @Override
    public Http2Headers add(CharSequence name, CharSequence value) {
        if (error == null) {
            try {
                addField(AsciiString.of(name), AsciiString.of(value));
            } catch (IllegalArgumentException e) {
                error = InvalidRequestException.malformed(Objects.toString(e.getMessage()));
            } catch (InvalidRequestException e) {
                error = e;
            }
        }
        return this;
    }

    boolean isHead() {
        return "HEAD".equals(method);
    }

    /** @param ended whether the stream ends with this head */
    Request toRequest(RequestFactory requests, boolean ended) throws InvalidRequestException {
        if (error != null) {
            throw error;
        }
        if (method == null || (!method.equals("CONNECT") && (scheme == null || path == null))) {
            throw InvalidRequestException.malformed("it lacks :method, :scheme or :path");
        }
        if (path != null && !path.startsWith("/") && !path.equals("*")) {
            throw InvalidRequestException.malformed(":path does not start with a slash");
        }
        if (authority != null) {
            String host = fields.get(Header.HOST);
            if (host != null && !host.equalsIgnoreCase(authority)) {
                throw InvalidRequestException.malformed("Host differs from :authority");
            }
            fields.set(Header.HOST, authority);
        }
        String cookie = fields.get(Header.COOKIE);
        if (cookie != null) {
            // RFC 9113 §8.2.3: HTTP/2 may split the cookies over several fields, but HTTP/1 needs them in one.
            fields.set(Header.COOKIE, cookie);
        }
        return requests.create(HttpMethod.valueOf(method), Objects.toString(path, ""), fields, "2", bodyLength(ended));
    }

    Fields toTrailers() throws InvalidRequestException {
        if (error != null) {
            throw error;
        }
        if (anyPseudoHeader) {
            throw InvalidRequestException.malformed("its trailers have a pseudo-header");
        }
        return fields.remove(Header.CONTENT_LENGTH).remove(Header.TRAILER);
    }

    private long bodyLength(boolean ended) {
        String length = fields.get(Header.CONTENT_LENGTH);
        return ended ? 0 : length == null ? Request.UNKNOWN_LENGTH : Syntax.number(length);
    }

    private void addField(AsciiString name, AsciiString value) throws InvalidRequestException {
        String text = new String(value.array(), value.arrayOffset(), value.length(), ISO_8859_1);
        if (!name.isEmpty() && name.byteAt(0) == ':') {
            addPseudoHeader(name, text);
            return;
        }
        FieldName field = FieldName.of(name);
        fieldBytes += name.length() + ": ".length() + value.length();
        if (fieldBytes > DecodedFields.MAX_HEADER_BYTES || fields.size() == DecodedFields.MAX_FIELDS) {
            throw InvalidRequestException.headersTooLarge();
        }
        if (!field.lowerCase().equals(field.toString())) {
            throw InvalidRequestException.malformed("a header's name has upper-case letters");
        }
        if (field.kind() == FieldKind.HOP_BY_HOP
                && (HttpHeaderValidationUtil.isConnectionHeader(name, true)
                        || HttpHeaderValidationUtil.isTeNotTrailers(name, value))) {
            throw InvalidRequestException.malformed("HTTP/2 has no " + field + " header");
        }
        if (field.is(Header.CONTENT_LENGTH)) {
            if (fields.has(Header.CONTENT_LENGTH) || Syntax.number(text) == Syntax.NOT_A_NUMBER) {
                throw InvalidRequestException.malformed("Content-Length is not one number");
            }
            // Netty checks the body's length against the value that it finds here.
            super.add(name, value);
        }
        fields.add(field, text.trim());
    }

    private void addPseudoHeader(AsciiString name, String value) throws InvalidRequestException {
        anyPseudoHeader = true;
        if (fields.size() > 0) {
            throw InvalidRequestException.malformed("a pseudo-header comes after a header");
        }
        if (HttpHeaderValidationUtil.validateValidHeaderValue(value) != -1) {
            throw InvalidRequestException.malformed("a pseudo-header has a control character");
        }
        if (value.length() > DecodedFields.MAX_LINE_BYTES) {
            throw InvalidRequestException.lineTooLong();
        }
        if (path == null && name.equals(PseudoHeaderName.PATH.value())) {
            path = value;
        } else if (method == null && name.equals(PseudoHeaderName.METHOD.value())) {
            if (value.isEmpty() || HttpHeaderValidationUtil.validateToken(value) != -1) {
                throw InvalidRequestException.malformed(":method is not a token");
            }
            method = value;
        } else if (scheme == null && name.equals(PseudoHeaderName.SCHEME.value())) {
            scheme = value;
        } else if (authority == null && name.equals(PseudoHeaderName.AUTHORITY.value())) {
            authority = value;
        } else {
            throw InvalidRequestException.malformed("a pseudo-header is unknown, or given twice");
        }
    }
}
