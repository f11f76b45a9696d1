package dev.herdless.config;

import dev.herdless.origin.OriginSettings;
import dev.herdless.server.ServerSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The result of applying new settings to a running node.
 *
 * @param inForce the new settings, but with the old values where a change needs a restart
 * @param needsRestart the keys of the settings that kept their old values
 */
public record Reload(Settings inForce, List<String> needsRestart) {
    /** @throws SettingsException if the new settings work only with a change that needs a restart */
    public static Reload of(Settings old, Settings next) {
        for (OriginSettings origin : next.origins()) {
            if (origin.servers().stream()
                    .anyMatch(
                            server -> AddressSyntax.reaches(server, old.server().listen()))) {
                throw new SettingsException(
                        List.of("The origin " + origin.name() + " is where Herdless listens until it is restarted"));
            }
        }
        List<String> needsRestart = new ArrayList<>();
        noteIfChanged(
                needsRestart, "listen", old.server().listen(), next.server().listen());
        noteIfChanged(needsRestart, "tls", old.server().tls(), next.server().tls());
        noteIfChanged(
                needsRestart, "admin.listen", old.admin().listen(), next.admin().listen());
        noteIfChanged(needsRestart, "memory", old.memoryBytes(), next.memoryBytes());
        noteIfChanged(needsRestart, "redis", old.redis(), next.redis());
        Settings inForce = new Settings(
                new ServerSettings(
                        old.server().listen(),
                        old.server().tls(),
                        next.server().trustedProxies(),
                        next.server().purgeFrom(),
                        next.server().drainTimeout()),
                new AdminSettings(
                        old.admin().listen(), next.admin().token(), old.admin().listenIsDefault()),
                old.memoryBytes(),
                next.accessLog(),
                next.log(),
                next.tracing(),
                next.tracingWarning(),
                old.redis(),
                next.origins(),
                next.verifiers(),
                next.routes(),
                next.warm());
        return new Reload(inForce, List.copyOf(needsRestart));
    }

    private static void noteIfChanged(List<String> keys, String key, @Nullable Object old, @Nullable Object next) {
        if (!Objects.equals(old, next)) {
            keys.add(key);
        }
    }
}
