package dev.herdless.fleet.redis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** An expected failure of Redis, in words for the log. */
final class RedisFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Errors that say that this server, or this login, will not do for any command. */
    private static final Set<String> FATAL = Set.of(
            "BUSY",
            "CLUSTERDOWN",
            "LOADING",
            "MASTERDOWN",
            "MISCONF",
            "NOAUTH",
            "NOPERM",
            "NOREPLICAS",
            "NOSCRIPT",
            "READONLY");

    RedisFailure(String words) {
        super(words, null, false, false);
    }

    static RedisFailure late() {
        return new RedisFailure("it answered too late");
    }

    /** The first word of the error that Redis answered with; empty if the failure is of another kind. */
    static String code(Throwable failure) {
        RedisCommandExecutionException refusal = find(failure, RedisCommandExecutionException.class);
        return refusal == null ? "" : words(refusal).split(" ", 2)[0];
    }

    static boolean isFatal(Throwable failure) {
        return FATAL.contains(code(failure));
    }

    static boolean isUnreachable(Throwable failure) {
        return find(failure, ConnectException.class) != null;
    }

    static boolean isMissedHandshake(Throwable failure) {
        return words(root(failure)).equals("RedisHandshakeHandler not registered");
    }

    /** Whether it comes from Redis or the network, and not from a fault in this program. */
    static boolean isExpected(Throwable failure) {
        return find(failure, RedisFailure.class) != null
                || find(failure, RedisException.class) != null
                || find(failure, IOException.class) != null;
    }

    static String describe(Throwable failure) {
        String words = words(root(failure));
        if (find(failure, SSLException.class) != null) {
            return "TLS failed (" + words + "); a private CA is named in the URL, as ?ca=FILE";
        }
        if (find(failure, UnknownHostException.class) != null) {
            return "its host name is unknown (" + words + ")";
        }
        if (words.contains("unknown command") && words.contains("HELLO")) {
            // This error repeats the command's arguments, and the password is among them.
            return "it is too old: Redis 7 or later, or Valkey, is needed";
        }
        if (words.contains("closed prematurely")) {
            return "it closed the connection without a word; if it expects TLS, start the URL with rediss";
        }
        return switch (code(failure)) {
            case "WRONGPASS" -> "the user or password is wrong";
            case "NOAUTH" -> "it needs a password, as in redis://:PASSWORD@host";
            case "NOPERM" -> "a permission is missing (" + words + ")";
            case "MOVED", "ASK", "TRYAGAIN" -> "its hash slot is moving to another master";
            case "NOSCRIPT" -> "its scripts were flushed";
            default -> words;
        };
    }

    private static String words(Throwable failure) {
        return Objects.toString(failure.getMessage(), failure.getClass().getSimpleName());
    }

    private static Throwable root(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause == null ? failure : root(cause);
    }

    private static <T extends Throwable> @Nullable T find(@Nullable Throwable failure, Class<T> kind) {
        return failure == null || kind.isInstance(failure) ? kind.cast(failure) : find(failure.getCause(), kind);
    }
}
