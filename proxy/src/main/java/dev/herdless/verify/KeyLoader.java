package dev.herdless.verify;

import dev.herdless.http.Targets;
import dev.herdless.policy.route.VerifierSettings.Keys;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.stream.Stream;

/** Loads signing keys from where a verifier's settings say that they are. */
final class KeyLoader {
    private KeyLoader() {}

    /**
     * Blocks for as long as a server takes.
     *
     * @throws IllegalArgumentException if they cannot be loaded. Its message is for the operator, and has no secret
     */
    static SigningKeys load(Keys location) {
        if (location instanceof Keys.Secret secret) {
            return SigningKeys.ofSecret(secret.text());
        }
        try {
            return location instanceof Keys.InFile file
                    ? SigningKeys.read(file.file())
                    : SigningKeys.parse(KeyDownload.get(((Keys.AtUrl) location).url()));
        } catch (IOException failure) {
            throw new IllegalArgumentException(describe(failure), failure);
        } catch (IllegalArgumentException unreadable) {
            throw new IllegalArgumentException("it " + unreadable.getMessage(), unreadable);
        }
    }

    /** The JDK's client gives a failure to connect no message. */
    private static String describe(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "there is no such file";
        }
        if (failure instanceof ConnectException) {
            return Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                            .anyMatch(UnresolvedAddressException.class::isInstance)
                    ? "its name has no address"
                    : "it cannot be connected to";
        }
        return Targets.redact(
                Objects.toString(failure.getMessage(), failure.getClass().getSimpleName()));
    }
}
