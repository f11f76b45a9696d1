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
 * Tells when a file has changed and then been left alone, so that it is not read while it is being written.
 *
 * <p>It looks instead of asking for events, which do not come for a swapped link (a Kubernetes ConfigMap), nor on many
 * mounted file systems. Used by one thread.
 */
final class FileWatch {
    static final Duration INTERVAL = Duration.ofMillis(500);

    /** Together a second, which is also the coarsest step in which file systems in use tell the time of a change. */
    private static final int QUIET_LOOKS = 2;

    /** @param identity of the file that the links lead to */
    private record Stamp(@Nullable Object identity, FileTime changed, long bytes) {}

    private final Path file;
    private @Nullable Stamp last;
    private long quietLooks;

    FileWatch(Path file) {
        this.file = file;
    }

    /** To be called every {@link #INTERVAL}. True once for each version, the first too; never for an empty file. */
    boolean hasSettled() {
        Stamp now = stamp();
        quietLooks = Objects.equals(now, last) ? quietLooks + 1 : 0;
        last = now;
        return now != null && now.bytes() > 0 && quietLooks == QUIET_LOOKS;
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
