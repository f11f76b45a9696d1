package dev.herdless.admin;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class AdminConnectionTest {
    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private int reads;

    @Test
    void doesNotReadTheRestOfAPipelinedRequestUntilTheOneBeforeHasItsResponse() {
        EmbeddedChannel channel = new EmbeddedChannel(new ChannelOutboundHandlerAdapter() {
            @Override
            public void read(ChannelHandlerContext context) {
                reads++;
            }
        });
        Supplier<AccessCheck> access = () -> new AccessCheck("", true);
        Endpoint slow = Endpoint.get("/slow", Endpoint.Access.OPEN, () -> AdminResponse.text(200, "ok"));
        AdminConnection.serve(channel, new EndpointDispatcher(List.of(slow), access, jobs::add), access);
        reads = 0;

        channel.writeInbound(Unpooled.copiedBuffer(
                "GET /slow HTTP/1.1\r\n\r\nGET /slow HTTP/1.1\r\nContent-Length: 9\r\n\r\npart", US_ASCII));
        assertThat(reads).isZero();

        jobs.remove().run();
        channel.runPendingTasks();
        assertThat(reads).isPositive();
        channel.finishAndReleaseAll();
    }
}
