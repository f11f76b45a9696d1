package dev.herdless.server.connection;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/** A client's connection, as its event loop's {@link OpenConnections} looks after it. */
public interface ClientConnection {
    /** Called once a second, so that no request needs a timer of its own. */
    void tick();

    /** Whether it has made no request for a second or more, and closing it would break off no answer. */
    boolean isIdle();

    /** Finish what is under way, take no more, and close. */
    void drain();

    void close();

    /** A reset or a failed handshake is the client's affair, and is not logged. */
    default void closeAfter(Throwable cause) {
        if (!(cause instanceof IOException || cause.getCause() instanceof IOException)) {
            LoggerFactory.getLogger(ClientConnection.class)
                    .error("Closing a client's connection after an unexpected failure", cause);
        }
        close();
    }

    /** Goes down with every byte that the client takes. */
    static long unsentBytes(Channel channel) {
        ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
        return queue == null ? 0 : Math.max(0, queue.totalPendingWriteBytes() - queue.currentProgress());
    }
}
