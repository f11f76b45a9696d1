package dev.herdless.config;

import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.stream.Collectors;

/** Generates the part of {@code config/herdless.schema.json} that describes route settings. The rest is not generated. */
final class RouteSchema {
    private static final String START = "    \"routeSettings\": {\n";
    private static final String END = "    \"variable\": ";

    private static final String TEMPLATE = """
            "routeSettings": {
              "$comment": "Generated from the declarations in RouteSettings.java by RouteSettingsTest.",
              "type": ["object", "null"],
              "properties": {
            %s,
                "key": {
                  "description": "What the key holds, besides the URL and Vary.",
                  "type": ["object", "null"],
                  "additionalProperties": false,
                  "properties": {
            %s
                  }
                }
              }
            },
            """;

    private RouteSchema() {}

    /** The schema's text, with the route settings as they are declared now. */
    static String regenerate(String schema) {
        String generated = TEMPLATE.formatted(properties(false, 4), properties(true, 8));
        return schema.substring(0, schema.indexOf(START)) + generated.indent(4) + schema.substring(schema.indexOf(END));
    }

    private static String properties(boolean inKeySection, int indent) {
        return RouteSettings.all().stream()
                .filter(setting -> setting.isInKeySection() == inKeySection)
                .map(setting -> property(setting).indent(indent).stripTrailing())
                .collect(Collectors.joining(",\n"));
    }

    private static <T> String property(RouteSetting<T> setting) {
        SettingType<T> type = setting.type();
        String description = json(setting.description());
        Object byDefault =
                setting.defaultValue() == null ? null : type.printer().apply(setting.defaultValue());
        if (!type.choices().isEmpty()) {
            return """
                    "%s": {
                      "description": %s,
                      "anyOf": [{"enum": [%s]}, {"$ref": "#/$defs/variable"}],
                      "default": %s
                    }""".formatted(setting.name(), description, choices(type.choices()), json(byDefault));
        }
        boolean showsDefault = byDefault != null && !List.of().equals(byDefault);
        return "\"%s\": {\"$ref\": \"#/$defs/%s\", \"description\": %s%s}"
                .formatted(
                        setting.name(),
                        type.schemaType(),
                        description,
                        showsDefault ? ", \"default\": " + json(byDefault) : "");
    }

    /** YAML 1.1 reads an unquoted {@code off} as false. */
    private static String choices(List<String> words) {
        return words.stream().map(RouteSchema::json).collect(Collectors.joining(", "))
                + (words.contains("off") ? ", false" : "");
    }

    private static String json(Object value) {
        return String.valueOf(value instanceof String text ? TextNode.valueOf(text) : value);
    }
}
