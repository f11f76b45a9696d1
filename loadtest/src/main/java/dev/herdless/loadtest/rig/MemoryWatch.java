package dev.herdless.loadtest.rig;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/**
 * Follows the memory that a container would be charged for a node: its resident size, and what the kernel holds for its
 * sockets. Sockets are found by their ports, so those that the node has closed with bytes still unsent count too.
 */
public final class MemoryWatch {
    private static final long PAUSE_MILLIS = 700;

    /** Bytes received and unread, reserved, and queued for sending. See --memory in ss(8). */
    private static final Pattern SOCKET_MEMORY = Pattern.compile("skmem:\\(r(\\d+),.*?,f(\\d+),w(\\d+),");

    private final NodeProcess node;
    private final String socketFilter;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final FutureTask<Peaks> watching = new FutureTask<>(this::watch);

    /** The peak of the resident size is the kernel's own record. The other two are the highest samples. */
    public record Peaks(long residentBytes, long socketBytes, long togetherBytes) {}

    private MemoryWatch(NodeProcess node, int originPort) {
        this.node = node;
        socketFilter = "sport = :%d or sport = :%d or dport = :%d".formatted(node.port(), node.tlsPort(), originPort);
    }

    /** The node must be the only client of the origin. */
    public static MemoryWatch start(NodeProcess node, int originPort) throws IOException {
        node.process().resetPeakResident();
        var watch = new MemoryWatch(node, originPort);
        var thread = new Thread(watch.watching, "memory-watch");
        thread.setDaemon(true);
        thread.start();
        return watch;
    }

    public Peaks stop() throws IOException, InterruptedException {
        stopped.countDown();
        try {
            return watching.get();
        } catch (ExecutionException e) {
            throw new IOException("Could not measure the node's memory: " + e.getCause(), e);
        }
    }

    private Peaks watch() throws IOException, InterruptedException {
        var peaks = new Peaks(0, 0, 0);
        boolean last;
        do {
            last = stopped.await(PAUSE_MILLIS, MILLISECONDS);
            long sockets = socketBytes();
            try {
                peaks = new Peaks(
                        Math.max(peaks.residentBytes(), node.process().peakResidentBytes()),
                        Math.max(peaks.socketBytes(), sockets),
                        Math.max(peaks.togetherBytes(), node.process().residentBytes() + sockets));
            } catch (IOException nodeEnded) {
                break;
            }
        } while (!last);
        return peaks;
    }

    private long socketBytes() throws IOException, InterruptedException {
        var ss = new ProcessBuilder("ss", "--tcp", "--memory", "--numeric", socketFilter)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        long bytes;
        try (var output = ss.inputReader()) {
            bytes = output.lines()
                    .flatMap(line -> SOCKET_MEMORY.matcher(line).results())
                    .mapToLong(socket -> Long.parseLong(socket.group(1))
                            + Long.parseLong(socket.group(2))
                            + Long.parseLong(socket.group(3)))
                    .sum();
        }
        if (ss.waitFor() != 0) {
            throw new IOException("ss ended with status " + ss.exitValue());
        }
        return bytes;
    }
}
