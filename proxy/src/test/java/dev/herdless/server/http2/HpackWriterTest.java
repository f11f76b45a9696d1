package dev.herdless.server.http2;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.HeadBuffer;
import org.junit.jupiter.api.Test;

class HpackWriterTest {
    @Test
    void aThreadKeepsItsBuffersUnlessTheyGrowLarge() {
        HeadBuffer usual = HeadBuffer.take().text("a: " + "b".repeat(72_000)).endLine();
        HpackWriter usualBlock = HpackWriter.take(false).fields(usual.array(), 0, usual.length());
        assertThat(HeadBuffer.take()).isSameAs(usual);
        assertThat(HpackWriter.take(false)).isSameAs(usualBlock);

        HeadBuffer large = HeadBuffer.take().text("a: " + "b".repeat(500_000)).endLine();
        HpackWriter largeBlock = HpackWriter.take(false).fields(large.array(), 0, large.length());
        assertThat(HeadBuffer.take()).isNotSameAs(large);
        assertThat(HpackWriter.take(false)).isNotSameAs(largeBlock);
    }
}
