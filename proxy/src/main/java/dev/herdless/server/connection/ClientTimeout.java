package dev.herdless.server.connection;

/** How many seconds a client may take over each thing that a connection waits for. */
public enum ClientTimeout {
    /** From a head's first byte, or from connecting, to its last. */
    HEAD(30),
    /** Between requests. Longer than load balancers keep theirs, so that it is never this side that closes under a request. */
    NEXT_REQUEST(620),
    /** Between two parts of a request's body. */
    UPLOAD(60),
    /** Without taking any of an answer that is waiting. */
    DOWNLOAD(120),
    /** To close its side, once this side has said its last. Closing first could reset the connection under the answer. */
    GOODBYE(2),
    /** A request may be on its way when the server starts to drain. */
    LAST_REQUEST(1),
    /** It is the client that waits. */
    NOTHING(Integer.MAX_VALUE);

    public final int seconds;

    ClientTimeout(int seconds) {
        this.seconds = seconds;
    }
}
