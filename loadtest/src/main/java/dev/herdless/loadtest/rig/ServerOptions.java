package dev.herdless.loadtest.rig;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/**
 * How a cache is started. Memory, pinning and the origin apply to every contender, {@link #haproxyLines} to HAProxy,
 * and the rest to Herdless alone.
 */
public final class ServerOptions {
    public static final int MEMORY_MEBIBYTES = 256;

    int memoryMebibytes = MEMORY_MEBIBYTES;
    boolean pinned;
    boolean tls;
    OptionalInt containerMebibytes = OptionalInt.empty();
    OptionalInt originPort = OptionalInt.empty();
    String yaml = "";
    String haproxyLines = "";
    final List<String> launcher = new ArrayList<>();
    final List<String> jvmArguments = new ArrayList<>();

    public ServerOptions memoryMebibytes(int size) {
        memoryMebibytes = size;
        return this;
    }

    /** Starts the node as the image does in a container of this size. The node then chooses {@code memory} itself. */
    public ServerOptions sizedAsContainer(int mebibytes) {
        containerMebibytes = OptionalInt.of(mebibytes);
        return this;
    }

    /** Pins the server to one core, and from then on everything else to the other cores. */
    public ServerOptions pinned() {
        pinned = true;
        return this;
    }

    public ServerOptions tls(boolean on) {
        tls = on;
        return this;
    }

    /** Puts the cache in front of this port, not the rig's origin. */
    public ServerOptions origin(int port) {
        originPort = OptionalInt.of(port);
        return this;
    }

    public ServerOptions redis(ServerProcess redis) {
        return yaml("redis: {url: 'redis://127.0.0.1:" + redis.port() + "'}");
    }

    /** More top-level settings. Unless they include {@code origin}, it is the rig's. */
    public ServerOptions yaml(String lines) {
        yaml += lines + "\n";
        return this;
    }

    /** Continues the frontend, which ends HAProxy's configuration. */
    public ServerOptions haproxyLines(String lines) {
        haproxyLines += lines + "\n";
        return this;
    }

    public ServerOptions jvm(String... arguments) {
        jvmArguments.addAll(List.of(arguments));
        return this;
    }

    /**
     * Sets the limit at launch, since an accept that io_uring has already submitted keeps the limit that it began with.
     */
    public ServerOptions maxOpenFiles(int count) {
        launcher.addAll(List.of("prlimit", "--nofile=" + count));
        return this;
    }

    /** Lets {@link NodeProcess#liveBytes} see memory outside the heap. */
    public ServerOptions trackingMemory() {
        return jvm("-XX:NativeMemoryTracking=summary");
    }
}
