package dev.herdless.cache;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.exchange.ResponseStream;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.ResponseHead;
import dev.herdless.store.GrowingBody;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BodySenderTest {
    private final BufferBudget budget = new BufferBudget(1 << 20, 1 << 20);
    private final QuickClient client = new QuickClient();

    /** Its socket never fills, so no change of writability can wake the sender. */
    @Test
    void aQuickClientThatIsLeftBehindGetsTheRestAsItArrives() {
        GrowingBody.Reader leftBehind = GrowingBody.from(100, budget).open(0, client.loop());
        GrowingBody rest = GrowingBody.from(0, budget);
        ResponseStream stream = new ResponseStream(client, client, budget);
        stream.begin(new ResponseHead(200, new Fields()), CacheStatus.stored(CacheStatus.Disposition.URI_MISS));
        new BodySender(client, stream, leftBehind, Long.MAX_VALUE, sent -> rest.open(0, client.loop())).start();

        rest.add(Unpooled.copiedBuffer("the rest", US_ASCII));
        rest.publish();

        assertThat(client.received).hasToString("the rest");
    }

    private static final class QuickClient implements Exchange, ResponseStream.Reporter {
        final StringBuilder received = new StringBuilder();

        @Override
        public void write(ByteBuf part) {
            received.append(part.toString(US_ASCII));
            part.release();
        }

        @Override
        public boolean isWritable() {
            return true;
        }

        @Override
        public Request request() {
            return Request.of(HttpMethod.GET, "/", Map.of());
        }

        @Override
        public EventExecutor loop() {
            return ImmediateEventExecutor.INSTANCE;
        }

        @Override
        public void listen(Listener listener) {}

        @Override
        public void setReading(boolean reading) {}

        @Override
        public void reply(Reply reply) {}

        @Override
        public void inform(ResponseHead interim) {}

        @Override
        public void begin(ResponseHead head, CacheStatus status) {}

        @Override
        public void flush() {}

        @Override
        public void end(Fields trailers) {}

        @Override
        public void abort() {}

        @Override
        public void report(CacheStatus cacheStatus, int status, long bodyBytes, boolean failed) {}

        @Override
        public void abandoned(CacheStatus cacheStatus) {}
    }
}
