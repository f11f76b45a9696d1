package dev.herdless.store;

import static dev.herdless.store.GrowingBody.State.BROKEN_OFF;
import static dev.herdless.store.GrowingBody.State.COMPLETE;
import static dev.herdless.store.GrowingBody.State.GROWING;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Transcoding;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GrowingBodyDecoderTest {
    private static final int MIB = 1024 * 1024;

    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private final Queue<Runnable> afterPause = new ArrayDeque<>();
    private final GrowingBodyDecoder.Threads threads = new GrowingBodyDecoder.Threads(jobs::add, afterPause::add);
    private final BufferBudget budget = new BufferBudget(64 * MIB, 96 * MIB);
    private final GrowingBody source = new GrowingBody(budget, -1);
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD", "BROTLI"})
    void bytesComeOutAsTheyArriveInPartsOfAnySize(Coding coding) throws IOException {
        byte[] plain = text(3 * MIB);
        byte[] encoded = encode(plain, coding);
        GrowingBody.Reader client = decode(coding, plain.length);

        Random random = new Random(1);
        for (int at = 0; at < encoded.length; ) {
            int length = Math.min(encoded.length - at, 1 + random.nextInt(1 << random.nextInt(18)));
            arrive(Arrays.copyOfRange(encoded, at, at + length));
            at += length;
            assertThat(read(client)).isEqualTo(GROWING);
            assertThat(at < encoded.length / 2 || received.size() > 0).isTrue();
        }
        assertThat(received.toByteArray()).isEqualTo(plain);

        source.complete();
        assertThat(read(client)).isEqualTo(COMPLETE);
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD", "BROTLI"})
    void compressedDataThatIsCutAnywhereBreaksOff(Coding coding) throws IOException {
        byte[] encoded = encode(text(300), coding);
        for (int length = 1; length < encoded.length; length++) {
            GrowingBody cut = new GrowingBody(budget, -1);
            cut.add(Unpooled.wrappedBuffer(encoded, 0, length));
            cut.complete();
            GrowingBody.Reader decoded = GrowingBodyDecoder.start(cut, coding, MIB, budget, threads, Runnable::run);

            assertThat(read(decoded)).as("%d bytes", length).isEqualTo(BROKEN_OFF);
        }
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD", "BROTLI"})
    void bytesAfterTheEndBreakOff(Coding coding) throws IOException {
        GrowingBody.Reader client = decode(coding, MIB);
        arrive(encode(text(300), coding));
        assertThat(read(client)).isEqualTo(GROWING);

        arrive(text(20));

        assertThat(read(client)).isEqualTo(BROKEN_OFF);
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD"})
    void severalMembersOrFramesAreOneBody(Coding coding) throws IOException {
        GrowingBody.Reader client = decode(coding, MIB);
        arrive(encode("one ".getBytes(US_ASCII), coding));
        arrive(encode("two".getBytes(US_ASCII), coding));
        source.complete();

        assertThat(read(client)).isEqualTo(COMPLETE);
        assertThat(received.toString(US_ASCII)).isEqualTo("one two");
    }

    @ParameterizedTest
    @EnumSource(names = {"GZIP", "ZSTD", "BROTLI"})
    void aBodyThatExpandsEnormouslyIsDecodedOnlyAsFastAsItIsRead(Coding coding) throws IOException {
        GrowingBody.Reader client = decode(coding, MIB);
        GrowingBody decoded = client.body();
        arrive(encode(new byte[20 * MIB], coding));

        read(client);
        assertThat(decoded.size()).isBetween((long) MIB, MIB + 256L * 1024);

        client.close();
        read(client);
        assertThat(decoded.isBrokenOff()).isTrue();
        assertNothingIsHeld();
    }

    @Test
    void pastTheLimitAReaderThatHasStoppedIsLeftBehindButASlowOneIsWaitedFor() throws IOException {
        GrowingBody.Reader quick = decode(Coding.GZIP, MIB);
        GrowingBody.Reader slow = quick.body().open(0, Runnable::run);
        arrive(encode(new byte[20 * MIB], Coding.GZIP));
        source.complete();

        for (int pauses = 0; pauses < 20; pauses++) {
            readAll(quick);
            slow.next(slow.position() + 1).release();
            afterPause.remove().run();
        }
        assertThat(slow.state()).isEqualTo(GROWING);
        assertThat(received.size()).isLessThan(5 * MIB);

        for (int pauses = 0; pauses < 10 && readAll(quick) == GROWING; pauses++) {
            afterPause.remove().run();
        }
        assertThat(slow.state()).isEqualTo(GrowingBody.State.LEFT_BEHIND);
        assertThat(quick.state()).isEqualTo(COMPLETE);
        assertThat(received.size()).isEqualTo(20 * MIB);
        quick.close();
        slow.close();
        assertNothingIsHeld();
    }

    @Test
    void aBodyThatTheBudgetRefusesStillReachesItsReaderWhole() throws IOException {
        GrowingBody.Reader client = decode(Coding.GZIP, 100 * MIB);
        arrive(encode(new byte[20 * MIB], Coding.GZIP));
        source.complete();

        while (read(client) == GrowingBody.State.GROWING) {
            assertThat(jobs).isNotEmpty();
        }

        assertThat(client.state()).isEqualTo(GrowingBody.State.COMPLETE);
        assertThat(received.size()).isEqualTo(20 * MIB);
        client.close();
        assertNothingIsHeld();
    }

    @Test
    void aSourceThatBreaksOffAfterTheCompressedDataDoesNotComplete() throws IOException {
        GrowingBody.Reader client = decode(Coding.BROTLI, MIB);
        arrive(encode(text(300), Coding.BROTLI));
        assertThat(read(client)).isEqualTo(GROWING);

        source.breakOff();

        assertThat(read(client)).isEqualTo(BROKEN_OFF);
        assertNothingIsHeld();
    }

    @Test
    void aSourceWhoseStartIsGoneBreaksOff() {
        GrowingBody.Reader decoded = GrowingBodyDecoder.start(
                GrowingBody.from(10, budget), Coding.GZIP, MIB, budget, threads, Runnable::run);

        assertThat(read(decoded)).isEqualTo(BROKEN_OFF);
    }

    @Test
    void workersThatRefuseTheJobBreakItOff() {
        GrowingBody.Reader decoded = GrowingBodyDecoder.start(
                source,
                Coding.GZIP,
                MIB,
                budget,
                new GrowingBodyDecoder.Threads(
                        job -> {
                            throw new RejectedExecutionException();
                        },
                        afterPause::add),
                Runnable::run);

        assertThat(read(decoded)).isEqualTo(BROKEN_OFF);
        assertNothingIsHeld();
    }

    private GrowingBody.Reader decode(Coding coding, int limitBytes) {
        return GrowingBodyDecoder.start(source, coding, limitBytes, budget, threads, Runnable::run);
    }

    private void arrive(byte[] part) {
        source.add(Unpooled.wrappedBuffer(part));
        source.publish();
    }

    /** Lets the workers finish, then takes what they have decoded. */
    private GrowingBody.State read(GrowingBody.Reader client) {
        assertThat(jobs).hasSizeLessThanOrEqualTo(1);
        while (!jobs.isEmpty()) {
            jobs.remove().run();
        }
        for (ByteBuf part = client.next(Long.MAX_VALUE); part != null; part = client.next(Long.MAX_VALUE)) {
            received.writeBytes(ByteBufUtil.getBytes(part));
            part.release();
        }
        return client.state();
    }

    private GrowingBody.State readAll(GrowingBody.Reader client) {
        while (!jobs.isEmpty()) {
            read(client);
        }
        return client.state();
    }

    private void assertNothingIsHeld() {
        assertThat(source.hasReaders()).isFalse();
        assertThat(budget.usedBytes()).isZero();
    }

    private static byte[] encode(byte[] plain, Coding coding) throws IOException {
        return Transcoding.encode(Body.of(plain), coding).toByteArray();
    }

    private static byte[] text(int length) {
        Random random = new Random(length);
        byte[] text = new byte[length];
        for (int i = 0; i < length; i++) {
            text[i] = (byte) ('a' + random.nextInt(16));
        }
        return text;
    }
}
