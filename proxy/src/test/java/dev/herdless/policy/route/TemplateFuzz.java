package dev.herdless.policy.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** A target for {@code scripts/fuzz}: a template is refused with a reason, or expands as a plain replacement does. */
public final class TemplateFuzz {
    private TemplateFuzz() {}

    public static void fuzzerTestOneInput(byte[] data) {
        String text = new String(data, UTF_8);
        check(text, Template::ofTag);
        check(text, Template::ofPath);
    }

    private static void check(String text, Function<String, Template> parse) {
        Template template;
        try {
            template = parse.apply(text);
        } catch (IllegalArgumentException refused) {
            assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
            return;
        }
        Map<String, String> parameters = new HashMap<>();
        template.parameters().forEach(name -> parameters.put(name, "path"));
        String expected =
                text.replaceAll("\\{\\p{javaWhitespace}*+\\$[^}]*+}", "BODY").replaceAll("\\{[^}]*+}", "PATH");

        assertThat(template.expand(parameters, "body", value -> value.toUpperCase(Locale.ROOT)))
                .isEqualTo(expected)
                .startsWith(template.start());
        assertThat(template.placeholders())
                .hasSize(template.parameters().size() + (template.jsonPath() == null ? 0 : 1));
    }
}
