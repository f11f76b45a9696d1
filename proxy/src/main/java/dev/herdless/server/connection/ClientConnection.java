package dev.herdless.server.connection;

import java.io.IOException;
import java.util.List;
import org.slf4j.LoggerFactory;

/** A client's connection, as {@link OpenConnections} manages it. Only its event loop may call it. */
public interface ClientConnection {
    /** Checks the timeouts. It is called once a second, so that no request needs a timer of its own. */
    void tick();

    /** Whether it has had no request for at least a second, and closing it would not interrupt a response. */
    boolean isIdle();

    /** Adds itself, or its streams, if they hold memory and are making no progress. */
    default void addStalls(List<Stall> stalls) {}

    /** Starts a graceful shutdown: requests in progress are finished, and then the connection closes. */
    void drain();

    void close();

    /** I/O errors, such as a reset or a failed TLS handshake, are caused by the client and are not logged. */
    default void closeOnError(Throwable cause) {
        if (!(cause instanceof IOException || cause.getCause() instanceof IOException)) {
            LoggerFactory.getLogger(ClientConnection.class)
                    .error("Closing a client's connection after an unexpected failure", cause);
        }
        close();
    }
}
