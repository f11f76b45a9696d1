package dev.herdless.server.connection;

/** What a connection can be waiting for from its client, and how many seconds it waits. */
public enum ClientTimeout {
    /** For a complete request head, counted from its first byte or from the start of the connection. */
    HEAD(30),
    /**
     * Between requests. It is longer than the idle timeouts of load balancers, so that the load balancer closes first
     * and never sends a request on a connection that this side is closing.
     */
    KEEP_ALIVE_IDLE(620),
    /** Between two parts of a request's body. */
    UPLOAD(60),
    /** For the client to read any more of a response that is queued for it. */
    DOWNLOAD(120),
    /**
     * For the client to close its side after the last response. Closing while it is still sending causes a TCP reset,
     * which can destroy the response before the client has read it.
     */
    LINGER(2),
    /** For a request that may already be in transit when the server starts to drain. */
    DRAIN(1),
    /** No timeout: the client is waiting for the server. */
    NONE(Integer.MAX_VALUE);

    public final int seconds;

    ClientTimeout(int seconds) {
        this.seconds = seconds;
    }
}
