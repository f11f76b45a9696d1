package dev.herdless.origin.http1;

import static dev.herdless.origin.OriginProblems.MALFORMED;
import static dev.herdless.origin.OriginProblems.TERMINATED;
import static dev.herdless.origin.OriginProblems.TLS_FAILED;
import static dev.herdless.origin.OriginProblems.involves;

import dev.herdless.http.Problem;
import dev.herdless.http.Problem.Cause;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import java.io.IOException;
import javax.net.ssl.SSLException;
import org.slf4j.LoggerFactory;

/** Translates the exceptions that Netty raises on an open connection into the problems that clients are told of. */
final class ReadProblems {
    private static final Problem HEADERS_TOO_LARGE = new Problem(
            Cause.HTTP_RESPONSE_HEADER_SECTION_SIZE,
            "The origin's headers take more than " + ResponseDecoder.MAX_HEADER_BYTES / 1024 + " KiB, "
                    + ResponseDecoder.MAX_FIELDS + " lines or " + ResponseDecoder.MAX_FOLDS + " folded lines.");

    private ReadProblems() {}

    static Problem ofDecoding(Throwable failure) {
        if (failure instanceof TooLongFrameException) {
            return HEADERS_TOO_LARGE;
        }
        return failure instanceof PrematureChannelClosureException ? TERMINATED : MALFORMED;
    }

    static Problem ofOpenConnection(Throwable failure) {
        if (failure instanceof TooLongHttpHeaderException) {
            return HEADERS_TOO_LARGE;
        }
        if (involves(failure, IOException.class)) {
            return involves(failure, SSLException.class) ? TLS_FAILED : TERMINATED;
        }
        LoggerFactory.getLogger(OriginConnection.class).error("Relaying an origin's response failed", failure);
        return new Problem(Cause.PROXY_INTERNAL_ERROR, "The origin's response could not be relayed.");
    }
}
