package dev.herdless.insight;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.herdless.cache.Listener.Outcome;
import dev.herdless.http.Header;
import dev.herdless.http.Reason;
import dev.herdless.http.Request;
import dev.herdless.http.Targets;
import dev.herdless.runtime.Clock;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One JSON line for each request. Event loops only queue the values; a thread of its own formats and writes them, so
 * a slow disk or a stuck pipe costs lines and never a client's time.
 */
final class AccessLog implements AutoCloseable {
    static final int MAX_WAITING_LINES = 32_768;
    private static final int MAX_TARGET_LENGTH = 2048;
    private static final int MAX_FIELD_LENGTH = 255;
    private static final int BATCH_BYTES = 64 * 1024;
    private static final long PAUSE_MILLIS = 20;
    private static final Logger LOG = LoggerFactory.getLogger(AccessLog.class);
    private static final DateTimeFormatter TIME_FORMAT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

    /** Holds no request and no body, so that a full queue is small. */
    private record Line(
            long endNanos,
            String peer,
            @Nullable String forwardedFor,
            String method,
            String host,
            String target,
            String route,
            int status,
            Result result,
            @Nullable Reason reason,
            long bodyBytes,
            long elapsedNanos) {}

    /** The names of a line's members, encoded once. */
    private enum Name {
        TIME,
        CLIENT,
        FORWARDED_FOR,
        METHOD,
        HOST,
        TARGET,
        ROUTE,
        STATUS,
        RESULT,
        REASON,
        BYTES,
        MICROS;

        @SuppressWarnings("ImmutableEnumChecker") // It only remembers its own encoding.
        private final SerializedString json = new SerializedString(Shown.word(this));
    }

    private final Clock clock;
    private final Inbox<Line> waiting = new Inbox<>(MAX_WAITING_LINES);
    private final LongAdder unwritten = new LongAdder();
    private final ScheduledExecutorService writer =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("herdless-access-log", true));
    private volatile LogSink sink;

    // The writer's alone.
    private final ByteArrayOutputStream batch = new ByteArrayOutputStream(2 * BATCH_BYTES);
    private final JsonGenerator json;
    private long timeMillis = -1;
    private SerializedString time = new SerializedString("");
    private boolean failing;

    AccessLog(LogSink sink, Clock clock) {
        this.sink = sink;
        this.clock = clock;
        try {
            json = new JsonFactory().createGenerator(batch).setRootValueSeparator(null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        writer.scheduleWithFixedDelay(this::writeWaiting, PAUSE_MILLIS, PAUSE_MILLIS, TimeUnit.MILLISECONDS);
    }

    void switchTo(LogSink other) {
        sink = other;
    }

    void add(Outcome outcome) {
        Request request = outcome.request();
        String forwardedFor = request.fields().get(Header.X_FORWARDED_FOR);
        waiting.offer(new Line(
                outcome.endNanos(),
                request.peer(),
                forwardedFor == null ? null : Shown.cut(forwardedFor, MAX_FIELD_LENGTH),
                Shown.cut(request.method().name(), MAX_FIELD_LENGTH),
                Shown.cut(request.host(), MAX_FIELD_LENGTH),
                Shown.cut(request.target(), MAX_TARGET_LENGTH),
                outcome.route().name(),
                outcome.status(),
                Result.of(outcome),
                outcome.cacheStatus().reason(),
                outcome.bodyBytes(),
                outcome.endNanos() - outcome.startNanos()));
    }

    long droppedLines() {
        return waiting.dropped() + unwritten.sum();
    }

    /** Writes what waits, unless that takes more than two seconds. */
    @Override
    public void close() {
        writer.execute(this::writeWaiting);
        writer.shutdown();
        try {
            writer.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void writeWaiting() {
        for (Line line = waiting.poll(); line != null; ) {
            long wallOffsetMillis = clock.wallMillis() - clock.millis();
            int lines = 0;
            try {
                for (; line != null && batch.size() < BATCH_BYTES; line = waiting.poll(), lines++) {
                    format(line, wallOffsetMillis + Clock.toMillis(line.endNanos));
                }
                json.flush();
                sink.write(batch);
                failing = false;
            } catch (IOException e) {
                unwritten.add(lines);
                if (!failing) {
                    LOG.warn("Cannot write the access log, so its lines are dropped: {}", e.getMessage());
                }
                failing = true;
            }
            batch.reset();
        }
    }

    private void format(Line line, long wallMillis) throws IOException {
        if (wallMillis != timeMillis) {
            timeMillis = wallMillis;
            time = new SerializedString(TIME_FORMAT.format(Instant.ofEpochMilli(wallMillis)));
        }
        json.writeStartObject();
        member(Name.TIME).writeString(time);
        member(Name.CLIENT).writeString(line.peer);
        if (line.forwardedFor != null) {
            member(Name.FORWARDED_FOR).writeString(line.forwardedFor);
        }
        member(Name.METHOD).writeString(line.method);
        member(Name.HOST).writeString(line.host);
        member(Name.TARGET).writeString(Targets.redact(line.target));
        member(Name.ROUTE).writeString(line.route);
        member(Name.STATUS).writeNumber(line.status);
        member(Name.RESULT).writeString(line.result.label());
        if (line.reason != null) {
            member(Name.REASON).writeString(line.reason.token());
        }
        member(Name.BYTES).writeNumber(line.bodyBytes);
        member(Name.MICROS).writeNumber(line.elapsedNanos / 1000);
        json.writeEndObject();
        json.writeRaw('\n');
    }

    private JsonGenerator member(Name name) throws IOException {
        json.writeFieldName(name.json);
        return json;
    }
}
