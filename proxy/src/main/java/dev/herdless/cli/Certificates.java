package dev.herdless.cli;

import dev.herdless.config.Settings;
import dev.herdless.origin.OriginSettings;
import dev.herdless.server.ServerSettings;
import dev.herdless.server.tls.KeyPairLoader;
import java.io.IOException;

/**
 * Checks that the PEM files can really be loaded. This is separate from reading the settings, because a reload that
 * falls between the renewal of a certificate and that of its key should still succeed.
 */
final class Certificates {
    private Certificates() {}

    /** @throws Failure naming the file and what is wrong with it */
    static void check(Settings settings) {
        ServerSettings.Tls tls = settings.server().tls();
        try {
            if (tls != null) {
                KeyPairLoader.load(tls.certificate(), tls.key());
            }
            settings.origins().forEach(OriginSettings::check);
        } catch (IOException | IllegalArgumentException e) {
            throw Failure.ofUsage(String.valueOf(e.getMessage()));
        }
    }
}
