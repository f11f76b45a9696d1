package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.nio.file.Files;

/**
 * The memory that a cache takes: the peak resident size of its largest process, and for nginx its files on the memory
 * file system. The peers' supervising processes are left out, which favours them a little.
 */
public final class Footprint {
    private Footprint() {}

    /** nginx exceeds its cache's size until its manager has caught up. This waits for that, and omits the excess. */
    public static long peakBytes(Rig rig, ServerProcess server, int cacheMebibytes)
            throws IOException, InterruptedException {
        var files =
                server.directory().map(directory -> directory.resolve("cache")).filter(Files::exists);
        long fileBytes = 0;
        if (files.isPresent()) {
            Sizing sizing = () -> ChildProcess.numberIn(rig.run("du", "-s", "-B1", files.get()), "^(\\d+)");
            // Directories take room too, and nginx does not count them.
            server.process().await("trim its cache", () -> sizing.bytes() <= 1.02 * cacheMebibytes * (1 << 20));
            fileBytes = sizing.bytes();
        }
        return server.process().largestPeakResidentBytes() + fileBytes;
    }

    private interface Sizing {
        long bytes() throws IOException, InterruptedException;
    }
}
