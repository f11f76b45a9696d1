package dev.herdless.admin;

import dev.herdless.config.Settings;
import dev.herdless.config.SettingsException;
import java.util.List;

/** The running node, as far as the admin API has to know it. Any thread may call it. */
public interface Lifecycle {
    /** Those in force. */
    Settings settings();

    /** False until it takes requests, and again while it drains. Never blocks. */
    boolean isReady();

    /**
     * Reads the configuration again and applies it.
     *
     * @return the settings that have changed but need a restart
     * @throws SettingsException or IllegalArgumentException if it is refused; the old settings stay then
     */
    List<String> reload();
}
