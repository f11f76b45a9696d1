package dev.herdless.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A target for {@code scripts/fuzz}: a configuration is read and can be printed, or is refused with each mistake's place. */
public final class YamlFuzz {
    /** Other sections name files and hosts, which reading them would open and look up. */
    private static final Set<String> SELF_CONTAINED = Set.of("defaults", "routes", "warm");

    private YamlFuzz() {}

    /** Instrumenting the reader's classes takes seconds, which must not count against the first input. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput("routes: [{path: /a, ttl: 1h}]\nwarm: [{url: /a, cron: '0 0 * * *'}]".getBytes(UTF_8));
    }

    public static void fuzzerTestOneInput(byte[] data) {
        // A variable or a no-break space would be replaced before parsing, and so could hide another section.
        String yaml = new String(data, UTF_8).replace("${", "$ {").replace('\u00a0', ' ');
        try {
            if (YamlSyntax.compose("configuration", yaml) instanceof MappingNode top
                    && top.getValue().stream().allMatch(entry -> isSelfContained(entry.getKeyNode()))) {
                Inputs inputs = new Inputs(null, Map.of(Flag.ORIGIN, "http://origin.test"), Map.of());
                assertThat(inputs.read(yaml).describe()).containsKey("defaults");
            }
        } catch (SettingsException refused) {
            assertThat(refused.getMessage()).matches("(?s)(configuration(:\\d+)?|--origin): .+");
        }
    }

    private static boolean isSelfContained(Node key) {
        return key instanceof ScalarNode name
                && key.getTag().equals(Tag.STR)
                && SELF_CONTAINED.contains(name.getValue());
    }
}
