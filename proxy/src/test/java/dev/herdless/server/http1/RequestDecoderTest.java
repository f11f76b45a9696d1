package dev.herdless.server.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RequestDecoderTest {
    private static final String REFUSED = "refused";
    private static final List<String> USUAL_LINES =
            List.of("Host: shop.test", "Accept: */*", "Authorization: Bearer ann", "Cookie: a=1", "Cookie: b=2");
    private static final List<String> UNUSUAL_LINES = List.of(
            "Authorization: Bearer anne",
            "Authorization: Bearer an",
            "authorization: Bearer ann",
            "Authorization:Bearer ann",
            "Accept:  */* ",
            "Accept:",
            "Accept: ",
            "Accept:  folded",
            " folded",
            "\tCookie: a=1",
            "X-Long: " + "x".repeat(3000),
            "Content-Length: 2",
            "Transfer-Encoding: chunked",
            "Cookie: a=1\rb",
            "Cookie: a=1\n",
            "no colon");

    @Test
    void aRequestIsDecodedTheSameWhateverPrecededItAndHoweverItIsSplit() {
        Random random = new Random(1);
        int accepted = 0;
        for (int connection = 0; connection < 150; connection++) {
            EmbeddedChannel used = new EmbeddedChannel(new RequestDecoder());
            List<String> lines = USUAL_LINES;
            for (int i = 0; i < 40; i++) {
                lines = changed(random.nextInt(4) == 0 ? USUAL_LINES : lines, random);
                String request = request(lines, random.nextInt(10) == 0 ? "1.0" : "1.1");
                EmbeddedChannel fresh = new EmbeddedChannel(new RequestDecoder());
                String expected = read(fresh, request, 0);
                fresh.finishAndReleaseAll();
                if (expected.equals(REFUSED) && i < 39) {
                    lines = USUAL_LINES;
                    continue;
                }
                int cut = random.nextBoolean() ? 0 : random.nextInt(request.length());

                assertThat(read(used, request, cut)).as(request).isEqualTo(expected);
                accepted++;
            }
            used.finishAndReleaseAll();
        }
        assertThat(accepted).isGreaterThan(4000);
    }

    @Test
    void twoContentLengthsAreRefusedInHttp10() {
        EmbeddedChannel channel = new EmbeddedChannel(new RequestDecoder());
        for (int i = 0; i < 3; i++) {
            read(channel, request(List.of("Host: shop.test", "Content-Length: 2"), "1.0"), 0);
        }

        String twice = request(List.of("Host: shop.test", "Content-Length: 2", "Content-Length: 0"), "1.0");

        assertThat(read(channel, twice, 0)).isEqualTo(REFUSED);
    }

    private static List<String> changed(List<String> before, Random random) {
        List<String> lines = new ArrayList<>(before);
        for (int edits = random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(lines.size() + 1);
            if (at < lines.size() && random.nextBoolean()) {
                lines.remove(at);
            }
            if (random.nextInt(4) > 0) {
                lines.add(at, UNUSUAL_LINES.get(random.nextInt(UNUSUAL_LINES.size())));
            }
        }
        return lines;
    }

    /** A chunked one has a trailer that is also one of the usual lines. */
    private static String request(List<String> lines, String version) {
        StringBuilder text = new StringBuilder("POST /a HTTP/" + version + "\r\n");
        lines.forEach(line -> text.append(line).append("\r\n"));
        text.append("\r\n");
        if (lines.contains("Transfer-Encoding: chunked")) {
            text.append("2\r\nhi\r\n0\r\nAccept: */*\r\nCookie: b=2\r\n\r\n");
        } else if (lines.contains("Content-Length: 2")) {
            text.append("hi");
        }
        return text.toString();
    }

    /** All that the decoder makes of a request that arrives in two pieces. */
    private static String read(EmbeddedChannel channel, String request, int cut) {
        write(channel, request.substring(0, cut));
        write(channel, request.substring(cut));
        StringBuilder seen = new StringBuilder();
        boolean refused = false;
        for (HttpObject part = channel.readInbound(); part != null; part = channel.readInbound()) {
            refused |= part.decoderResult().isFailure();
            if (part instanceof HttpRequest head) {
                seen.append(head.headers().entries());
            } else if (part instanceof HttpContent content) {
                seen.append(content.content().toString(ISO_8859_1));
            }
            if (part instanceof LastHttpContent last) {
                seen.append(last.trailingHeaders().entries());
            }
            ReferenceCountUtil.release(part);
        }
        return refused ? REFUSED : seen.toString();
    }

    private static void write(EmbeddedChannel channel, String bytes) {
        channel.writeInbound(Unpooled.wrappedBuffer(bytes.getBytes(ISO_8859_1)));
    }
}
