package dev.herdless.loadtest.rig;

import java.util.ArrayList;
import java.util.List;

/** How a cache is started. Memory and pinning apply to every contender, the rest to Herdless alone. */
public final class Setup {
    public static final int MEMORY_MEBIBYTES = 256;

    int memoryMebibytes = MEMORY_MEBIBYTES;
    boolean pinned;
    boolean tls;
    String yaml = "";
    final List<String> launcher = new ArrayList<>();
    final List<String> jvmArguments = new ArrayList<>();

    public Setup memoryMebibytes(int size) {
        memoryMebibytes = size;
        return this;
    }

    /** Runs the server on one core, and from then on all else on the others. */
    public Setup pinned() {
        pinned = true;
        return this;
    }

    public Setup tls(boolean on) {
        tls = on;
        return this;
    }

    public Setup redis(Server redis) {
        return yaml("redis: {url: 'redis://127.0.0.1:" + redis.port() + "'}");
    }

    /** More top-level settings. Unless they include {@code origin}, it is the rig's. */
    public Setup yaml(String lines) {
        yaml += lines + "\n";
        return this;
    }

    public Setup jvm(String... arguments) {
        jvmArguments.addAll(List.of(arguments));
        return this;
    }

    /** From launch, since an accept that io_uring has under way keeps the limit that it began with. */
    public Setup maxOpenFiles(int count) {
        launcher.addAll(List.of("prlimit", "--nofile=" + count));
        return this;
    }

    /** Lets {@link Node#liveBytes} see memory outside the heap. */
    public Setup trackingMemory() {
        return jvm("-XX:NativeMemoryTracking=summary");
    }
}
