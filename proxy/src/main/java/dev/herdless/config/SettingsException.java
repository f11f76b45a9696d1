package dev.herdless.config;

import java.util.List;

/** The mistakes in a configuration, one per line, each with its place and likely fix. */
public final class SettingsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    SettingsException(List<String> mistakes) {
        super(String.join("\n", mistakes), null, false, false);
    }
}
