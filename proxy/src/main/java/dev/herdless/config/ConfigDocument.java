package dev.herdless.config;

import dev.herdless.http.Syntax;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * The state of one reading of the configuration: the file's YAML nodes, the flags and variables that override them, and
 * the mistakes found so far.
 *
 * <p>The file is kept as nodes, and not mapped to objects, so that every mistake can name its line. Readers take values
 * through {@link Section}s, which report to this class and carry on. At the end, {@link #reportUnknownKeys} adds the
 * keys that no reader asked for, and {@link #throwIfInvalid} throws all mistakes together.
 */
final class ConfigDocument {
    /** Aliases and {@code defaults} count each time they are used, so a small file cannot expand without bound. */
    static final int MAX_CHARACTERS = 32 << 20;

    private static final int MAX_MERGE_DEPTH = 50;
    private static final int MAX_MISTAKES_SHOWN = 100;

    /** With the line and paragraph separators, which YAML writes as {@code \L} and {@code \P}. */
    private static final Pattern CONTROL_CHARACTER = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    /** @param line 0 if it has none */
    private record Mistake(int line, String text) {}

    private final String fileName;
    private final Path directory;
    private final Map<String, String> environment;
    private final Variables variables;
    private final @Nullable Node top;
    private final Map<String, Value> overrides = new HashMap<>();
    private final List<Section> sections = new ArrayList<>();
    private final Set<Mistake> mistakes = new LinkedHashSet<>();
    private long characters;

    ConfigDocument(Inputs inputs, String yaml, ValueFiles files) {
        Path file = inputs.file();
        fileName = file == null ? "configuration" : file.toString();
        directory = file == null ? Path.of("") : file.resolveSibling("");
        environment = inputs.variables();
        variables = new Variables(inputs.variables(), path -> files.valueOf(directory.resolve(path)));
        // Text that was copied from a web page has no-break spaces, which YAML takes as letters.
        top = YamlSyntax.compose(fileName, variables.mask(yaml.replace('\u00a0', ' ')));
        for (Flag flag : Flag.values()) {
            String given = inputs.flags().get(flag);
            String variable = inputs.variables().getOrDefault(flag.variable(), "");
            if (given != null) {
                overrides.put(flag.key(), new Value.Given(flag.spelling(), given));
            } else if (!variable.isBlank()) {
                overrides.put(flag.key(), new Value.Given(flag.variable(), variable));
            }
        }
    }

    Section root() {
        return section(new Value.Written("", top == null ? 0 : YamlSyntax.lineOf(top), top), null);
    }

    Section section(Value.Written value, @Nullable Section inherited) {
        Section section = new Section(this, value, entries(value, 0), inherited);
        sections.add(section);
        return section;
    }

    @Nullable
    Value override(String key) {
        return overrides.get(key);
    }

    /** An environment variable that is not a {@link Flag}. Null if it is unset or empty. */
    Value.@Nullable Given variable(String name) {
        String text = environment.getOrDefault(name, "");
        return text.isBlank() ? null : new Value.Given(name, text);
    }

    /**
     * A relative path in the file is resolved from the file's directory; one in a flag or variable, from the working
     * directory.
     *
     * @throws IllegalArgumentException if YAML has read its backslashes as escapes, as in {@code "C:\temp"}
     */
    Path resolve(Value value, String path) {
        if (CONTROL_CHARACTER.matcher(path).find()) {
            throw new IllegalArgumentException(
                    "has a control character; in double quotes a backslash starts an escape, so use single quotes");
        }
        return (value instanceof Value.Written ? directory.resolve(path) : Path.of(path))
                .toAbsolutePath()
                .normalize();
    }

    /** @throws IllegalArgumentException if it is not a single value, or a variable in it is not set */
    String text(Value value) {
        if (value instanceof Value.Given given) {
            return given.text().strip();
        }
        if (!(((Value.Written) value).node() instanceof ScalarNode scalar)) {
            throw new IllegalArgumentException("takes a single value, not a list or keys");
        }
        if (scalar.getValue().isEmpty() && scalar.isPlain()) {
            throw new IllegalArgumentException("has no value; give it one, or remove it");
        }
        if (scalar.getTag().isSecondary()) {
            throw new IllegalArgumentException(
                    "starts with !, which is a tag to YAML; put it in quotes, or use ${NAME}");
        }
        String expanded = variables.expand(scalar.getValue());
        countSize(expanded.length() > scalar.getValue().length() ? expanded : scalar.getValue());
        return expanded.strip();
    }

    /** Whether the value consists only of variables that expand to nothing. */
    boolean expandsToEmpty(Value value) {
        try {
            return value instanceof Value.Written written
                    && written.node() instanceof ScalarNode scalar
                    && !scalar.getValue().isBlank()
                    && variables.expand(scalar.getValue()).isBlank();
        } catch (IllegalArgumentException reportedWhenRead) {
            return false;
        }
    }

    void report(Value value, String problem) {
        int line = value instanceof Value.Written written ? written.line() : 0;
        mistakes.add(new Mistake(line, describe(value, problem)));
        if (mistakes.size() > MAX_MISTAKES_SHOWN) {
            throwIfInvalid();
        }
    }

    /** One line that names the value's place and its problem. */
    String describe(Value value, String problem) {
        String place = value instanceof Value.Written written ? placeOf(written) : ((Value.Given) value).source();
        return (place + ": " + problem).replaceAll("\\p{Cntrl}", " ");
    }

    void forgetMistakes() {
        mistakes.clear();
    }

    /** Every key that no reader asked for is a mistake. */
    void reportUnknownKeys() {
        Map<String, String> sectionByKey = new HashMap<>();
        sections.forEach(section -> section.knownKeys().forEach(key -> sectionByKey.putIfAbsent(key, section.key())));
        sections.forEach(section -> section.reportUnknownKeys(sectionByKey));
    }

    void throwIfInvalid() {
        if (mistakes.isEmpty()) {
            return;
        }
        List<String> lines = new ArrayList<>(mistakes.stream()
                .sorted(Comparator.comparingInt(Mistake::line))
                .limit(MAX_MISTAKES_SHOWN)
                .map(Mistake::text)
                .toList());
        if (mistakes.size() > lines.size()) {
            lines.add("There are more mistakes; fix these first.");
        }
        throw new SettingsException(lines);
    }

    private String placeOf(Value.Written value) {
        return fileName
                + (value.line() == 0 ? "" : ":" + value.line())
                + (value.key().isEmpty() ? "" : ": " + value.key());
    }

    /** A mapping's own keys, then those that {@code <<} merges in. The first value for a key wins. */
    private Map<String, Value.Written> entries(Value.Written value, int mergeDepth) {
        Map<String, Value.Written> entries = new LinkedHashMap<>();
        if (!(value.node() instanceof MappingNode mapping)) {
            if (value.node() != null && !value.isNull()) {
                report(value, "expected keys here, each written as `key: value` with a space after the colon");
            }
            return entries;
        }
        List<Node> merged = new ArrayList<>();
        for (NodeTuple tuple : mapping.getValue()) {
            String name = tuple.getKeyNode() instanceof ScalarNode key ? variables.unmask(key.getValue()) : "?";
            countSize(name);
            Node node = tuple.getValueNode();
            if (tuple.getKeyNode().getTag().equals(Tag.MERGE)) {
                merged.addAll(node instanceof SequenceNode several ? several.getValue() : List.of(node));
                continue;
            }
            // With no space after the colon, the value is part of the name, and it may be a secret.
            String shown = name.contains(":") ? Syntax.before(name, ':') + ":..." : name;
            Value.Written entry = new Value.Written(value.keyOf(shown), YamlSyntax.lineOf(tuple.getKeyNode()), node);
            Value.Written first = entries.putIfAbsent(name, entry);
            if (first != null) {
                report(entry, "is already set on line " + first.line() + "; keep one of the two");
            }
        }
        for (Node node : merged) {
            if (mergeDepth == MAX_MERGE_DEPTH) {
                throw new SettingsException(List.of(
                        placeOf(value) + ": << merges itself, or is nested more than " + MAX_MERGE_DEPTH + " deep"));
            }
            countSize("<<");
            entries(new Value.Written(value.key(), value.line(), node), mergeDepth + 1)
                    .forEach(entries::putIfAbsent);
        }
        return entries;
    }

    /** Each key or value counts for a little more than its length, so that many empty ones are not free. */
    void countSize(String text) {
        characters += text.length() + 8;
        if (characters > MAX_CHARACTERS) {
            throw new SettingsException(List.of(fileName + ": with its aliases and defaults written out it is larger"
                    + " than the limit of " + Units.formatSize(MAX_CHARACTERS)));
        }
    }
}
