package dev.herdless.budget;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.Test;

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

    private void sample() {
        channel.advanceTimeBy(1, SECONDS);
        channel.runPendingTasks();
    }
}
