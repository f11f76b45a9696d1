package dev.herdless.config;

import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;

/** What the user gave for a setting, and where. */
sealed interface Value {
    /**
     * From a flag or an environment variable.
     *
     * @param source its name
     */
    record Given(String source, String text) implements Value {}

    /**
     * From the file.
     *
     * @param key the full path, as in {@code routes[2].key.headers}
     * @param node null if the file has no such key; the line is then that of the enclosing section
     */
    record Written(String key, int line, @Nullable Node node) implements Value {
        String keyOf(String name) {
            return key.isEmpty() ? name : key + "." + name;
        }

        /** Left blank, or written as {@code null} or {@code ~}. */
        boolean isNull() {
            return node != null && node.getTag().equals(Tag.NULL);
        }
    }
}
