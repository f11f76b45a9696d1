package dev.herdless.config;

import java.io.StringReader;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Parses text into YAML nodes, which know their lines. An error never quotes the text, which may hold a secret. */
final class YamlSyntax {
    private static final int MAX_DEPTH = 50;
    private static final Pattern BARE_STAR = Pattern.compile("(^|[\\s\\[,])\\*([^\\w]|$)");

    private static final Pattern PLACEHOLDER = Pattern.compile("[\\[,:]\\s*+[^\\s\"'\\[,]*\\{[$\\w][^\\s:{}]*}");

    private static final String BAD_ESCAPE =
            "a backslash starts an unknown escape; write it twice, or put the value in single quotes";

    private YamlSyntax() {}

    /**
     * @return null if the text has only comments
     * @throws SettingsException if it is not one YAML document
     */
    static @Nullable Node compose(String fileName, String yaml) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        options.setNestingDepthLimit(MAX_DEPTH);
        // Thousands of routes may share one anchor. ConfigDocument limits the size that aliases expand to.
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        StreamReader reader = new StreamReader(new StringReader(yaml));
        try {
            Composer documents = new Composer(new ParserImpl(reader, options), new Resolver(), options);
            Node first = null;
            while (documents.checkNode()) {
                Node next = documents.getNode();
                if (next.getTag().equals(Tag.NULL)) {
                    continue;
                }
                if (first != null) {
                    throw error(fileName, lineOf(next), "a second YAML document starts here; remove the --- above it");
                }
                first = next;
            }
            return first;
        } catch (MarkedYAMLException e) {
            throw explain(fileName, yaml, e);
        } catch (ReaderException e) {
            int line = (int) yaml.substring(0, yaml.indexOf(e.getCodePoint()) + 1)
                    .lines()
                    .count();
            throw error(fileName, line, "has the control character U+%04X; remove it".formatted(e.getCodePoint()));
        } catch (NumberFormatException e) {
            // SnakeYAML does not check for an escape that the end of the file cuts off, or that overflows an int.
            throw error(fileName, reader.getLine() + 1, "not valid YAML: " + BAD_ESCAPE);
        } catch (YAMLException e) {
            throw new SettingsException(List.of(fileName + ": " + e.getMessage()));
        }
    }

    static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }

    private static SettingsException explain(String fileName, String yaml, MarkedYAMLException e) {
        String problem = e.getProblem();
        boolean unfinished = problem.contains("end of stream") || problem.contains("expected ':'");
        Mark mark =
                unfinished ? Objects.requireNonNullElse(e.getContextMark(), e.getProblemMark()) : e.getProblemMark();
        String line = yaml.lines().skip(mark.getLine()).findFirst().orElse("");
        return error(fileName, mark.getLine() + 1, "not valid YAML: " + advice(problem, line));
    }

    private static String advice(String problem, String line) {
        if (problem.contains("(TAB)")) {
            return "a tab; indent with spaces";
        }
        if (problem.contains("unknown escape character /")) {
            return "write / without a backslash before it";
        }
        if (problem.contains("unknown escape") || problem.contains("expected escape")) {
            return BAD_ESCAPE;
        }
        if (line.startsWith("```")) {
            return "``` is Markdown; remove this line";
        }
        if (BARE_STAR.matcher(line).find() || problem.contains("undefined alias")) {
            return "* refers to an &anchor above, and there is no such anchor; put a value that starts with * in quotes";
        }
        if (line.matches(".*:\\s+@.*")) {
            return "put a value that starts with @ in quotes, as in \"@daily\"";
        }
        if (line.contains("]:")) {
            return "put an IPv6 address in quotes, as in \"[::]:8080\"";
        }
        if (PLACEHOLDER.matcher(line).find()) {
            return "put a value that has braces in quotes, as in \"product-{id}\"";
        }
        if (problem.contains("end of stream")) {
            return "a quote or bracket opens here and never closes";
        }
        if (problem.contains("expected ':'")) {
            return "write `key: value`, with a space after the colon";
        }
        return problem + "; check the indentation here and above, and put a value with : # [ { or ? in quotes";
    }

    private static SettingsException error(String fileName, int line, String message) {
        return new SettingsException(List.of(fileName + ":" + line + ": " + message));
    }
}
