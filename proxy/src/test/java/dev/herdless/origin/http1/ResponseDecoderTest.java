package dev.herdless.origin.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.origin.http1.ResponseDecoder.Expected;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseDecoderTest {
    private static final String USUAL = "HTTP/1.1 200 OK|Cache-Control: public|Content-Length: 2|Vary: Accept||hi";

    /** A bar stands for the end of a line. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                USUAL,
                "HTTP/1.1 200 OK|Cache-Control: public| , private|Content-Length: 2|Vary: Accept||hi",
                "HTTP/1.1 200 OK|Cache-Control: public|Content-Length: 2|Vary: Accept|\t, Cookie||hi",
                "HTTP/1.1 200 OK|Cache-Control: public, no-store|Content-Length: 1|Vary: Accept||h",
                "HTTP/1.1 200 OK|Cache-Control : public|Content-Length: 2\nVary: Accept\n\nhi",
                "HTTP/1.1 200 OK|Vary: Accept|Set-Cookie: a=1|Content-Length: 2|Vary: Accept||hi",
                "HTTP/1.1 103 Early Hints|Cache-Control: public||" + USUAL,
                "HTTP/1.1 200 OK|Cache-Control: public|Transfer-Encoding: chunked||2|hi|0|Vary: Accept||",
                "HTTP/1.0 200 OK|Cache-Control: public|Content-Length: 2|Content-Length: 1||hi"
            })
    void aResponseDecodesTheSameOnAReusedConnectionWhereverItIsSplit(String lines) {
        for (int cut = 0; cut < lines.length(); cut++) {
            assertThat(readAfter(3, lines, cut)).as("cut at %d", cut).isEqualTo(readAfter(0, lines, cut));
        }
    }

    /** Searching the whole line for its end after each byte would take about a minute. */
    @Test
    @Timeout(30)
    void aLongLineThatArrivesByteByByteIsSearchedOnce() throws InterruptedException {
        ResponseDecoder decoder = new ResponseDecoder();
        decoder.expect(Expected.WHOLE_RESPONSE);
        EmbeddedChannel channel = new EmbeddedChannel(decoder);

        for (int responses = 0; responses < 4; responses++) {
            write(channel, "HTTP/1.1 204 No Content|Cache-Tag: ");
            for (int i = 0; i < 500_000; i++) {
                write(channel, "a");
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
            write(channel, "||");

            assertThat(channel.<HttpResponse>readInbound().headers().get("Cache-Tag"))
                    .hasSize(500_000);
            channel.releaseInbound();
        }
        channel.finishAndReleaseAll();
    }

    private static List<String> readAfter(int usualResponses, String lines, int cut) {
        ResponseDecoder decoder = new ResponseDecoder();
        decoder.expect(Expected.WHOLE_RESPONSE);
        EmbeddedChannel channel = new EmbeddedChannel(decoder);
        write(channel, USUAL.repeat(usualResponses));
        channel.releaseInbound();

        write(channel, lines.substring(0, cut));
        write(channel, lines.substring(cut));
        List<String> seen = new ArrayList<>();
        for (HttpObject part = channel.readInbound(); part != null; part = channel.readInbound()) {
            if (part.decoderResult().isFailure()) {
                seen.add("refused");
            } else if (part instanceof HttpResponse head) {
                seen.add(head.status() + " " + head.headers().entries());
            } else {
                seen.add(((HttpContent) part).content().toString(ISO_8859_1));
            }
            ReferenceCountUtil.release(part);
        }
        channel.finishAndReleaseAll();
        assertThat(seen).isNotEmpty();
        return seen;
    }

    private static void write(EmbeddedChannel channel, String lines) {
        channel.writeInbound(Unpooled.wrappedBuffer(lines.replace("|", "\r\n").getBytes(ISO_8859_1)));
    }
}
