package dev.herdless.testing;

import dev.herdless.runtime.Clock;
import io.netty.handler.codec.DateFormatter;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Stands still until a test advances it. It starts on a whole second, because HTTP dates have no fractions. */
public final class FakeClock implements Clock {
    private static final long START_MILLIS =
            Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();

    private final AtomicLong elapsedNanos = new AtomicLong();
    private final Consumer<Duration> alsoMove;

    public FakeClock() {
        this(time -> {});
    }

    FakeClock(Consumer<Duration> alsoMove) {
        this.alsoMove = alsoMove;
    }

    public void advance(Duration time) {
        alsoMove.accept(time);
        elapsedNanos.addAndGet(time.toNanos());
    }

    public void advanceSeconds(long seconds) {
        advance(Duration.ofSeconds(seconds));
    }

    public void advanceMillis(long millis) {
        advance(Duration.ofMillis(millis));
    }

    /** The time this many seconds from now, as an HTTP date. */
    public String date(long inSeconds) {
        return DateFormatter.format(Date.from(Instant.ofEpochMilli(wallMillis()).plusSeconds(inSeconds)));
    }

    @Override
    public long nanos() {
        return elapsedNanos.get();
    }

    @Override
    public long wallMillis() {
        return START_MILLIS + Clock.toMillis(elapsedNanos.get());
    }

    /** The same time, as read on a machine whose monotonic clock began at another moment. */
    Clock shiftedBy(Duration shift) {
        return new Clock() {
            @Override
            public long nanos() {
                return FakeClock.this.nanos() + shift.toNanos();
            }

            @Override
            public long wallMillis() {
                return FakeClock.this.wallMillis();
            }
        };
    }
}
