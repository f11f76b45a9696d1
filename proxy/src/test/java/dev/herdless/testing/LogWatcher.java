package dev.herdless.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Watches the log during every test. An error that the test did not expect fails it, and so does a leaked buffer or
 * an exception that escaped into Netty or ended a thread. JUnit finds this class through {@code META-INF/services}.
 */
public final class LogWatcher implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
    private static final Pattern ERROR_LINE = Pattern.compile(
            "^\\S+ ERROR |^Exception in thread |WARN (A task raised|An exception|Failed to release|Unexpected exception)");
    private static final Queue<String> LINES = new ConcurrentLinkedQueue<>();
    private static final List<String> EXPECTED = new CopyOnWriteArrayList<>();
    private static final Cleaner CLEANER = Cleaner.create();
    private static final AtomicBoolean WATCHING = new AtomicBoolean();

    /** Lets the running test log errors that contain this text. */
    public static void expectError(String text) {
        EXPECTED.add(text);
    }

    /** What the running test has logged so far. */
    public static List<String> lines() {
        return List.copyOf(LINES);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        if (!WATCHING.getAndSet(true)) {
            System.setErr(new PrintStream(new Tee(System.err), true, UTF_8));
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        failOnErrors();
    }

    /** Netty notices a leak once the buffer has been collected, and reports it at the next allocation. */
    @Override
    public void afterAll(ExtensionContext context) throws InterruptedException {
        CountDownLatch collected = new CountDownLatch(1);
        CLEANER.register(new Object(), collected::countDown);
        System.gc();
        collected.await();
        ByteBufAllocator.DEFAULT.directBuffer(1).release();
        failOnErrors();
    }

    private static void failOnErrors() {
        List<String> errors = new ArrayList<>();
        for (String line = LINES.poll(); line != null; line = LINES.poll()) {
            if (ERROR_LINE.matcher(line).find() && EXPECTED.stream().noneMatch(line::contains)) {
                errors.add(line);
            }
        }
        EXPECTED.clear();
        assertThat(errors).as("unexpected errors in the log").isEmpty();
    }

    private static final class Tee extends OutputStream {
        private final PrintStream console;
        private final ByteArrayOutputStream line = new ByteArrayOutputStream();

        Tee(PrintStream console) {
            this.console = console;
        }

        @Override
        public void write(int b) {
            if (b == '\n') {
                String text = line.toString(UTF_8);
                line.reset();
                LINES.add(text);
                console.println(text);
            } else {
                line.write(b);
            }
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            for (int i = 0; i < length; i++) {
                write(bytes[offset + i]);
            }
        }
    }
}
