package dev.herdless.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.testing.OffHeapMemory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BodyTest {
    private final OffHeapMemory memory = new OffHeapMemory();
    private final BufferBudget budget = new BufferBudget(1 << 30, 1 << 30);

    @Test
    void itIsFreedWhenItsLastHolderOfAnyKindLetsGo() {
        Body body = stored(bytes(600_000));
        assertThat(memory.bytes()).isEqualTo(600_000);
        budget.beginReading(body);
        assertThat(body.retain()).isTrue();

        budget.endStoring(List.of(body));
        budget.endReading(body);
        assertThat(memory.bytes()).isEqualTo(600_000);
        body.release();

        assertThat(memory.bytes()).isZero();
        assertThat(body.retain()).isFalse();
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aPieceKeepsOnlyItsOwnSegment() {
        byte[] bytes = bytes(600_000);
        Body body = stored(bytes);
        ByteBuf piece = body.piece(10, 20);

        budget.endStoring(List.of(body));

        assertThat(memory.bytes()).isEqualTo(Body.SEGMENT_BYTES);
        assertThat(ByteBufUtil.getBytes(piece)).isEqualTo(Arrays.copyOfRange(bytes, 10, 20));
        piece.release();
        assertThat(memory.bytes()).isZero();
    }

    @Test
    void storingHasNoEffectIfOneBodyHasBeenFreed() {
        Body kept = stored(bytes(20_000));
        Body freed = stored(bytes(20_000));
        budget.endStoring(List.of(freed));

        assertThat(budget.beginStoring(List.of(kept, freed))).isFalse();

        assertThat(kept.equals(freed)).isFalse();
        budget.endStoring(List.of(kept));
        assertThat(memory.bytes()).isZero();
    }

    @Test
    void aSmallBodyStaysOnTheHeapAndIsNeverFreed() {
        Body body = stored(bytes(Body.SMALLEST_OFF_HEAP_BYTES - 1));

        budget.endStoring(List.of(body));

        assertThat(body.isOffHeap()).isFalse();
        assertThat(body.retain()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"-1, 262144, 0", "-1, 262145, 262145", "700000, 700000, 700000", "300000, 700000, 700000"})
    void aLargeBodyIsBuiltInExactlyAsMuchDirectMemoryAsItNeeds(long expected, int size, int directBytes) {
        byte[] bytes = bytes(size);
        StorableBodyBuilder builder = new StorableBodyBuilder(expected);
        while (builder.size() < size) {
            builder.write(bytes, builder.size(), Math.min(50_001, size - builder.size()));
        }
        Body body = builder.build();

        assertThat(memory.bytes()).isEqualTo(directBytes);
        assertThat(Arrays.equals(body.toByteArray(), bytes)).isTrue();
        body.release();
        assertThat(memory.bytes()).isZero();
    }

    @Test
    void readersThatRaceMovingAndFreeingGetTheRightBytesOrNone() {
        byte[] bytes = bytes(20_000);
        for (int round = 0; round < 2_000; round++) {
            Body body = Body.of(bytes);
            Runnable storeAndRead = () -> {
                if (budget.beginStoring(List.of(body))) {
                    body.moveOffHeap();
                    budget.endStoring(List.of(body));
                }
                if (body.retain()) {
                    assertThat(Arrays.equals(body.toByteArray(), bytes)).isTrue();
                    body.release();
                }
            };
            CompletableFuture<Void> other = CompletableFuture.runAsync(storeAndRead);
            storeAndRead.run();
            other.join();
        }
        assertThat(memory.bytes()).isZero();
    }

    private Body stored(byte[] bytes) {
        Body body = Body.of(bytes);
        assertThat(budget.beginStoring(List.of(body))).isTrue();
        body.moveOffHeap();
        return body;
    }

    private static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }
}
