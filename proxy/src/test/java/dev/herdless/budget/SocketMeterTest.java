package dev.herdless.budget;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.runtime.Transport;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SocketMeterTest {
    private final BufferBudget budget = new BufferBudget(64 << 20, 64 << 20);
    private final EmbeddedChannel channel = new EmbeddedChannel();
    private final SocketMeter meter = SocketMeter.install(channel, budget);

    @Test
    void aLargeResponseWaitsOnlyWhileOtherSocketsOutputExhaustsTheBudget() {
        BufferBudget.Reservation otherSockets = budget.newOutputReservation();
        otherSockets.setTo(budget.limitBytes());

        meter.pieceBytes();
        sample();
        assertThat(channel.isWritable()).isFalse();

        budget.newBufferReservation().setTo(budget.limitBytes());
        otherSockets.release();
        sample();
        assertThat(channel.isWritable()).isTrue();
    }

    @Test
    void smallResponsesOnANewConnectionDoNotWaitForOtherSockets() {
        budget.newOutputReservation().setTo(budget.limitBytes());

        for (int response = 0; response < 10; response++) {
            channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[9 * 1024]));
            assertThat(channel.isWritable()).isTrue();
            sample();
        }
    }

    /** If it did, responses that wait would keep the budget exhausted, and their clients would be dropped as stalled. */
    @Test
    void withoutTheKernelsCountAResponseThatWaitsDoesNotCountAsAFullSocket() throws Exception {
        EventLoopGroup loops = Transport.nio().newDaemonLoops("meter", 1);
        budget.newOutputReservation().setTo(budget.limitBytes());
        try (ServerSocket peer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Channel socket = new NioSocketChannel();
            loops.register(socket).sync();
            socket.connect(peer.getLocalSocketAddress()).sync();

            KernelBuffers held = socket.eventLoop()
                    .submit(() -> {
                        int pieceBytes = SocketMeter.install(socket, budget).pieceBytes();
                        socket.writeAndFlush(Unpooled.wrappedBuffer(new byte[pieceBytes]));
                        assertThat(socket.isWritable()).isFalse();
                        return KernelBuffers.of(socket);
                    })
                    .get();
            KernelBuffers heldWhenFull = socket.eventLoop()
                    .submit(() -> {
                        socket.writeAndFlush(Unpooled.wrappedBuffer(new byte[16 << 20]));
                        return KernelBuffers.of(socket);
                    })
                    .get();
            socket.close().sync();

            assertThat(held).isEqualTo(KernelBuffers.EMPTY);
            assertThat(heldWhenFull.sendBytes()).isPositive();
        } finally {
            Transport.stop(loops);
        }
    }

    /** All writes are in one task of the socket's loop, so no sample comes between them. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @EnabledOnOs(value = OS.LINUX, disabledReason = "only Linux tells what it holds for a socket")
    void whatTheKernelTakesOfAResponseCountsAtOnceAndStopsItIfTheBudgetIsExhausted(boolean exhausted) throws Exception {
        Transport epoll = Transport.named("epoll");
        EventLoopGroup loops = epoll.newDaemonLoops("meter", 1);
        long othersBytes = exhausted ? budget.limitBytes() : 0;
        budget.newOutputReservation().setTo(othersBytes);
        try (ServerSocket neverReads = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Channel socket = epoll.sockets().newChannel();
            loops.register(socket).sync();
            socket.connect(neverReads.getLocalSocketAddress()).sync();
            // So that the kernel takes all of it, as it does for a distant peer whose window is open.
            socket.config().setOption(ChannelOption.SO_SNDBUF, 1 << 20);

            long queuedBytes = socket.eventLoop()
                    .submit(() -> {
                        SocketMeter.install(socket, budget);
                        for (int piece = 0; piece < 24 && socket.isWritable(); piece++) {
                            socket.writeAndFlush(Unpooled.wrappedBuffer(new byte[16 * 1024]));
                        }
                        assertThat(socket.isWritable()).isEqualTo(!exhausted);
                        assertThat(budget.usedBytes() - othersBytes).isGreaterThan(exhausted ? 32 * 1024 : 128 * 1024);
                        return socket.unsafe().outboundBuffer().totalPendingWriteBytes();
                    })
                    .get();
            socket.close().sync();

            assertThat(queuedBytes).isLessThan(32 * 1024);
        } finally {
            Transport.stop(loops);
        }
    }

    @Test
    void aPeerThatHasBeenReadingMayPauseForASecondBeforeItCountsAsStalled() {
        channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20]));
        sample();
        channel.write(Unpooled.wrappedBuffer(new byte[1 << 20]));
        channel.pipeline().fireChannelWritabilityChanged();
        meter.expectMoreInput();

        IntStream.range(0, 3).forEach(each -> sample());
        assertThat(meter.outputStalledMillis()).isZero();
        IntStream.range(0, 3).forEach(each -> sample());
        assertThat(meter.outputStalledMillis()).isGreaterThanOrEqualTo(1000);
    }

    @Test
    void aReceiveBufferThatHasGrownIsShrunkOnlyUnderPressure() {
        NioSocketChannel socket = new NioSocketChannel();
        socket.config().setReceiveBufferSize(4 << 20);
        int grownBytes = socket.config().getReceiveBufferSize();
        SocketMeter socketsMeter = SocketMeter.install(socket, budget);

        socketsMeter.boundInput();
        assertThat(socket.config().getReceiveBufferSize()).isEqualTo(grownBytes);

        budget.newBufferReservation().setTo(budget.limitBytes() / 2);
        socketsMeter.boundInput();
        assertThat(socket.config().getReceiveBufferSize()).isLessThan(grownBytes);
        socket.unsafe().closeForcibly();
    }

    private void sample() {
        channel.advanceTimeBy(1, SECONDS);
        channel.runPendingTasks();
    }
}
