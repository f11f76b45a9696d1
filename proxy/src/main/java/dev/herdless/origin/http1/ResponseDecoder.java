package dev.herdless.origin.http1;

import dev.herdless.http.DecodedFields;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Syntax;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.regex.Pattern;

/** Netty's response decoder, told which kind of response to expect, and stricter about ambiguous framing. */
final class ResponseDecoder extends HttpResponseDecoder {
    /** Far more than a request may have, because a shop may list every product on a page as a cache tag. */
    static final int MAX_HEADER_BYTES = 512 * 1024;

    static final int MAX_FIELDS = 20_000;

    /** Limits folded lines (RFC 9112 §5.2), because Netty copies the whole field value for each one. */
    static final int MAX_FOLDS = 1000;

    /** More than Netty reads of a body in one step, so only long header lines reach it. */
    private static final int LARGE_STEP_BYTES = 128 * 1024;

    private static final Pattern COMPRESSION = Pattern.compile("gzip|deflate|compress", Pattern.CASE_INSENSITIVE);

    enum Expected {
        /** Bytes are passed on as they are. */
        NOTHING,
        HEAD_ONLY,
        WHOLE_RESPONSE
    }

    private Expected expected = Expected.NOTHING;
    private int lengthLines;

    /** From the first field of a head or of trailers until their end. */
    private boolean withinFields;

    private int folds;

    /**
     * Bytes of an unfinished line already searched for its end. 0 unless the line is so long that it must be a field.
     */
    private int searchedBytes;

    private boolean holdsLargeBuffer;

    ResponseDecoder() {
        super(DecodedFields.decoderConfig(MAX_HEADER_BYTES, MAX_FIELDS)
                .setStrictLineParsing(false)
                .setAllowDuplicateContentLengths(true));
    }

    void expect(Expected next) {
        expected = next;
    }

    /** Netty's line buffer grows to the longest line that it has read, and is freed only with the decoder. */
    boolean holdsLargeBuffer() {
        return holdsLargeBuffer;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        if (expected == Expected.NOTHING) {
            out.add(in.readRetainedSlice(in.readableBytes()));
            return;
        }
        if (isLineUnfinished(in)) {
            searchedBytes = in.readableBytes();
            return;
        }
        if (withinFields) {
            countFolds(in);
        }
        int start = in.readerIndex();
        super.decode(context, in, out);
        holdsLargeBuffer |= in.readerIndex() - start > LARGE_STEP_BYTES;
        if (!out.isEmpty()) {
            withinFields = false;
            folds = 0;
        }
        searchedBytes = out.isEmpty() && in.readableBytes() > DecodedFields.MAX_LINE_BYTES ? in.readableBytes() : 0;
    }

    @Override
    protected HttpMessage createMessage(String[] statusLine) {
        String version = statusLine[0];
        long code = statusLine[1].length() == 3 ? Syntax.number(statusLine[1]) : Syntax.NOT_A_NUMBER;
        if (!version.startsWith("HTTP/1.") || version.length() != "HTTP/1.1".length() || code < 100) {
            throw new IllegalArgumentException("not a status line of HTTP/1");
        }
        lengthLines = 0;
        return new DefaultHttpResponse(
                HttpVersion.valueOf(version),
                HttpResponseStatus.valueOf((int) code, statusLine[2]),
                headersFactory.newHeaders());
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
        FieldName name = FieldName.of(line, start, length);
        if (name.is(Header.CONTENT_LENGTH)) {
            lengthLines++;
        }
        withinFields = true;
        countFolds(internalBuffer());
        return name.spelling();
    }

    @Override
    protected boolean isSwitchingToNonHttp1Protocol(HttpResponse response) {
        return response.status().code() == 101;
    }

    /** The framing is validated here, because Netty calls this after the last field and before it picks the framing. */
    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
        if (expected == Expected.HEAD_ONLY
                || ((HttpResponse) message).status().code() == 101
                || super.isContentAlwaysEmpty(message)) {
            return true;
        }
        checkFraming(message.protocolVersion(), DecodedFields.of(message.headers()));
        return false;
    }

    /**
     * Whether a long line still has no end. This searches only the new bytes, where Netty would start over after every
     * read. A line past the size limit is left for Netty to reject.
     */
    private boolean isLineUnfinished(ByteBuf in) {
        return searchedBytes > 0
                && in.readableBytes() <= MAX_HEADER_BYTES
                && in.indexOf(in.readerIndex() + searchedBytes, in.writerIndex(), (byte) '\n') < 0;
    }

    /** Counts the whole continuation lines that Netty is about to read, since it has no hook for them. */
    private void countFolds(ByteBuf in) {
        int at = in.readerIndex();
        while (at < in.writerIndex() && (in.getByte(at) == ' ' || in.getByte(at) == '\t')) {
            int end = in.indexOf(at, in.writerIndex(), (byte) '\n');
            if (end < 0) {
                return;
            }
            if (++folds > MAX_FOLDS) {
                throw new TooLongHttpHeaderException("more than " + MAX_FOLDS + " folded lines");
            }
            at = end + 1;
        }
    }

    /** RFC 9112 §6.3. A body whose last coding is not chunked ends with the connection. */
    private void checkFraming(HttpVersion version, Fields fields) {
        if (lengthLines > 1 && version.minorVersion() == 0) {
            throw new IllegalArgumentException("several lengths, which Netty compares only in HTTP/1.1");
        }
        String codings = fields.get(Header.TRANSFER_ENCODING);
        if (codings == null) {
            return;
        }
        if (fields.has(Header.CONTENT_LENGTH)) {
            throw new IllegalArgumentException("both a length and a transfer coding");
        }
        // We asked for no transfer coding (§7.4), and the client would get compressed bytes with no field to say so.
        if (!codings.equals("chunked") && COMPRESSION.matcher(codings).find()) {
            throw new IllegalArgumentException("a compressing transfer coding");
        }
    }
}
