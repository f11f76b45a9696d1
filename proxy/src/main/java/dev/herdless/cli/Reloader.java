package dev.herdless.cli;

import dev.herdless.admin.Lifecycle;
import dev.herdless.config.Inputs;
import dev.herdless.config.Reload;
import dev.herdless.config.Settings;
import dev.herdless.config.SettingsException;
import dev.herdless.config.ValueFiles;
import dev.herdless.policy.route.Route;
import dev.herdless.runtime.NodeLog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds a node's current settings and reloads them. Thread-safe: reloads run one at a time, and readers never wait. */
final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    private final Inputs inputs;
    private final Node node;
    /** Null if there is no file, or it is a pipe, which can be read only once. */
    private final @Nullable FileWatch watch;

    private String lastText;
    private ValueFiles valueFiles;
    private final Map<Path, FileWatch> valueWatches = new HashMap<>();
    private volatile Settings settings;
    private volatile List<String> mistakes = List.of();

    /** @param text the text that the settings were read from */
    Reloader(Inputs inputs, String text, ValueFiles valueFiles, Settings settings, Node node) {
        Path file = inputs.file();
        this.inputs = inputs;
        this.node = node;
        this.watch = file != null && Files.isRegularFile(file) ? new FileWatch(file) : null;
        this.lastText = text;
        this.valueFiles = valueFiles;
        this.settings = settings;
    }

    List<String> mistakes() {
        return mistakes;
    }

    Settings settings() {
        return settings;
    }

    /** @throws SettingsException or IllegalArgumentException if the new settings are invalid; the old ones then stay */
    synchronized Lifecycle.Reloaded reload() {
        try {
            lastText = watch == null ? lastText : inputs.text();
            valueFiles = new ValueFiles();
            Reload reload = Reload.of(settings, inputs.read(lastText, valueFiles));
            List<String> cold = reload.inForce().routes().startingCold(settings.routes()).stream()
                    .map(Route::name)
                    .toList();
            node.configure(reload.inForce());
            NodeLog.apply(reload.inForce().log());
            settings = reload.inForce();
            mistakes = List.of();
            node.insight().events().reloaded(true);
            LOG.info("Reloaded the settings: {}", Summary.ofContent(settings));
            if (!reload.needsRestart().isEmpty()) {
                LOG.warn("Changed, but in force only after a restart: {}", String.join(", ", reload.needsRestart()));
            }
            if (!cold.isEmpty()) {
                LOG.warn(
                        "These routes start cold, since the change makes some or all of their entries wrong: {}",
                        String.join(", ", cold));
            }
            return new Lifecycle.Reloaded(reload.needsRestart(), cold);
        } catch (SettingsException | IllegalArgumentException rejected) {
            node.insight().events().reloaded(false);
            mistakes = String.valueOf(rejected.getMessage()).lines().toList();
            mistakes.forEach(why -> LOG.error("The old settings stay. {}", why));
            throw rejected;
        }
    }

    /** Reloads, and reports a failure only in the log. */
    void tryReload() {
        try {
            reload();
        } catch (SettingsException | IllegalArgumentException rejected) {
            // Already logged.
        } catch (RuntimeException e) {
            LOG.error("The reload failed", e);
        }
    }

    /** To be called every {@link FileWatch#INTERVAL}. */
    synchronized void reloadIfChanged() {
        valueWatches.keySet().retainAll(valueFiles.paths());
        boolean valueSettled = false;
        for (Path file : valueFiles.paths()) {
            valueSettled |= valueWatches.computeIfAbsent(file, FileWatch::new).hasSettled();
        }
        if ((watch != null && watch.hasSettled() && !isAsLastRead()) || (valueSettled && valueFiles.haveChanged())) {
            tryReload();
        }
    }

    private boolean isAsLastRead() {
        try {
            return inputs.text().equals(lastText);
        } catch (SettingsException unreadable) {
            return false;
        }
    }
}
