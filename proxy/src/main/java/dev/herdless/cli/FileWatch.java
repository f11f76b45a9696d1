package dev.herdless.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Detects when a file has changed and then stayed the same for a while, so that it is not read half-written.
 *
 * <p>It polls, because file system events do not come for a swapped symbolic link (a Kubernetes ConfigMap), nor on many
 * mounted file systems. Not thread-safe.
 */
final class FileWatch {
    static final Duration INTERVAL = Duration.ofMillis(500);

    /** Two polls take a second, which is the coarsest resolution of modification times in common file systems. */
    private static final int QUIET_POLLS = 2;

    /** @param identity that of the file itself, after following symbolic links */
    private record Stamp(@Nullable Object identity, FileTime changed, long bytes) {}

    private final Path file;
    private @Nullable Stamp last;
    private long quietPolls;

    FileWatch(Path file) {
        this.file = file;
    }

    /**
     * Call it every {@link #INTERVAL}. True once for each version of the file, including the first, unless it is empty.
     */
    boolean hasSettled() {
        Stamp now = stamp();
        quietPolls = Objects.equals(now, last) ? quietPolls + 1 : 0;
        last = now;
        return now != null && now.bytes() > 0 && quietPolls == QUIET_POLLS;
    }

    private @Nullable Stamp stamp() {
        try {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return new Stamp(attributes.fileKey(), attributes.lastModifiedTime(), attributes.size());
        } catch (IOException e) {
            return null;
        }
    }
}
