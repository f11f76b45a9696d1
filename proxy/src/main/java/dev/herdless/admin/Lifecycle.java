package dev.herdless.admin;

import dev.herdless.config.Settings;
import dev.herdless.config.SettingsException;
import java.util.List;

/** The running node, as far as the admin API has to know it. Any thread may call it. */
public interface Lifecycle {
    /**
     * @param needsRestart the settings that have changed but need a restart
     * @param coldRoutes the names of the routes that lose their entries, or some of them
     */
    record Reloaded(List<String> needsRestart, List<String> coldRoutes) {}

    /** Those in force. */
    Settings settings();

    /** False until it takes requests, and again while it drains. Never blocks. */
    boolean isReady();

    /**
     * Reads the configuration again and applies it.
     *
     * @throws SettingsException or IllegalArgumentException if it is refused; the old settings stay then
     */
    Reloaded reload();
}
