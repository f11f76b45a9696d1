package dev.herdless.loadtest.crowd;

import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.origin.ResponseSpec;
import dev.herdless.loadtest.rig.ServerProcess;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One request, and how its client behaves. By default it uses HTTP/1.1, is quick, and waits for the whole response. */
public final class Client {
    static final int UNLIMITED = Integer.MAX_VALUE;

    final LoadRequest request;
    private final int port;
    private final int tlsPort;
    Protocol protocol = Protocol.HTTP1;
    int readBytesPerSecond = UNLIMITED;
    int uploadLimitBytes = UNLIMITED;
    Buffers buffers = Buffers.DEFAULT;

    @Nullable
    Duration leavesAfter;

    /** The size of the client's own socket buffers. */
    enum Buffers {
        DEFAULT,
        SMALL
    }

    /** Clients that are equal in this may share a connection. */
    record Endpoint(int port, Protocol protocol, Buffers buffers, boolean slow) {}

    public Client(ServerProcess server, LoadRequest request) {
        this(server.port(), server.tlsPort(), request);
    }

    Client(int port, int tlsPort, LoadRequest request) {
        this.port = port;
        this.tlsPort = tlsPort;
        this.request = request;
    }

    public Client over(Protocol chosen) {
        protocol = chosen;
        return this;
    }

    public Client reading(int bytesPerSecond) {
        readBytesPerSecond = bytesPerSecond;
        return this;
    }

    /** Reads the start of the body, and then in effect nothing. */
    public Client stalling() {
        return reading(1);
    }

    /** Sends only this much of the request's body. */
    public Client uploadingOnly(int bytes) {
        uploadLimitBytes = bytes;
        return this;
    }

    public Client leavingAfter(Duration time) {
        leavesAfter = time;
        return this;
    }

    /**
     * Uses small socket buffers and Ethernet's segment size. With loopback's 64 KiB segments, Linux would take a
     * megabyte off the server's hands for each client, and thousands of clients would use up {@code tcp_mem}.
     */
    public Client withSmallBuffers() {
        buffers = Buffers.SMALL;
        return this;
    }

    boolean isSlow() {
        return readBytesPerSecond != UNLIMITED || !finishesUpload();
    }

    boolean finishesUpload() {
        return uploadLimitBytes >= request.body().length();
    }

    boolean originBreaksOff() {
        return ResponseSpec.parse(request.target(), 0).breaksOff();
    }

    Endpoint endpoint() {
        return new Endpoint(protocol.isTls() ? tlsPort : port, protocol, buffers, isSlow());
    }
}
