package dev.herdless.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Tags;
import dev.herdless.http.Targets;
import dev.herdless.policy.key.PublicAddress;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a PURGE or BAN request, as the plug-ins for WordPress, Drupal, Magento and Symfony write it.
 *
 * <p>They were written for Varnish, and so send regular expressions. Nearly all of those are a prefix or a list of
 * tags, and are read as such. Any other is widened where that is possible, and is refused where it is not. So is a
 * header that looks like an instruction and is not known, since the request would seem to have succeeded.
 */
public final class PurgeSyntax {
    private static final HttpMethod PURGE = HttpMethod.valueOf("PURGE");
    private static final HttpMethod BAN = HttpMethod.valueOf("BAN");
    private static final String ANYTHING = ".*";

    /** Each has tags between spaces, commas or bars, or an expression. */
    private static final Set<String> TAG_FIELDS = Set.of(
            "surrogate-key",
            "surrogate-keys",
            "x-surrogate-key",
            "cache-tag",
            "cache-tags",
            "x-cache-tags",
            "purge-cache-tags",
            "x-purge-tags",
            "xkey",
            "xkey-purge",
            "xkey-softpurge",
            "x-cache-tags-pattern",
            "x-magento-tags-pattern",
            "apiplatform-ban-regex");

    private static final Set<String> SOFT_FIELDS =
            Set.of("xkey-softpurge", "x-magento-purge-soft", "fastly-soft-purge");
    private static final Pattern INSTRUCTION =
            Pattern.compile(".*(purge|invalidat|xkey|cache-group|regex|pattern|\\btags?\\b|\\bban\\b|\\bpool\\b).*");
    private static final Pattern NO_INSTRUCTION =
            Pattern.compile("x-purge-method|.*-(debug|key|secret|token)|x-datadog-tags");

    /**
     * What the plug-ins put around a tag, so that it matches only as a whole. An escaped backslash is matched first, and kept,
     * so that a {@code b} after it is not taken for a word boundary.
     */
    private static final Pattern BOUNDARY = Pattern.compile("(?<kept>\\\\\\\\)|"
            + "\\((\\^|\\$)\\|(\\\\?[, ]|\\\\s)\\)|\\((\\\\?[, ]|\\\\s)\\|(\\^|\\$)\\)|\\(,\\.\\+\\)\\?|\\\\b");

    /** Literal text, perhaps anchored or at the start or end of groups. */
    private static final Pattern ALTERNATIVE =
            Pattern.compile("[(^]*+((?:[^\\\\()\\[\\]{}*+?^$]++|\\\\\\p{Punct})++)[)$]*+");

    private static final Pattern LITERAL_START =
            Pattern.compile("(?:(?:[^\\\\(\\[{*+?^$]|\\\\\\p{Punct})(?![*+?{]))*+");
    private static final Pattern PATH_EXPRESSION = Pattern.compile("\\.[*+]|[|^\\\\\\[{(]|\\$$");

    private PurgeSyntax() {}

    public static boolean isPurge(Request request) {
        return request.method().equals(PURGE) || request.method().equals(BAN);
    }

    /** @throws IllegalArgumentException if it cannot be read, with a message for the sender */
    public static PurgeRequest read(Request request) {
        Fields fields = request.fields();
        boolean soft = fields.hasAnyOf(SOFT_FIELDS);
        Set<String> tags = new LinkedHashSet<>();
        for (int i = 0; i < fields.size(); i++) {
            String name = fields.name(i).lowerCase();
            if (TAG_FIELDS.contains(name)) {
                tags.addAll(tagsIn(name, new String(fields.value(i).getBytes(ISO_8859_1), UTF_8)));
            } else if (INSTRUCTION.matcher(name).matches()
                    && !SOFT_FIELDS.contains(name)
                    && !NO_INSTRUCTION.matcher(name).matches()) {
                throw new IllegalArgumentException(
                        "the header " + name + " is not understood; name tags in Cache-Tags, or end the path with *");
            }
        }
        if (fields.hasAnyOf(TAG_FIELDS)) {
            boolean all = tags.remove(ANYTHING);
            return new PurgeRequest(List.of(), List.of(), List.of(), List.copyOf(tags), all, soft);
        }
        List<String> hosts = hostsOf(request);
        String url = String.join("|", fields.lines("x-url"));
        if (!url.isEmpty()) {
            if (!url.startsWith("^/") && !url.equals(ANYTHING)) {
                throw new IllegalArgumentException("X-Url may match anywhere in a URL; start it with ^/");
            }
            String prefix = url.equals(ANYTHING) ? "/" : literalStart(url.substring(1));
            // A header has one character per byte, but a purge would take those for text and encode each as UTF-8.
            return ofPrefix(Targets.withNormalEscapes(prefix), hosts, soft);
        }
        String target = Targets.withNormalEscapes(request.target());
        String method = String.join("", fields.lines("x-purge-method")).toLowerCase(Locale.ROOT);
        if (!Set.of("", "default", "exact", "regex").contains(method)) {
            throw new IllegalArgumentException("X-Purge-Method is neither default nor regex, and no header names tags");
        }
        if (method.equals("regex")
                || target.endsWith(ANYTHING)
                || PATH_EXPRESSION.matcher(Syntax.before(target, '?')).find()) {
            return ofPrefix(literalStart(target), hosts, soft);
        }
        return new PurgeRequest(List.of(target), List.of(), hosts, List.of(), false, soft);
    }

    private static PurgeRequest ofPrefix(String prefix, List<String> hosts, boolean soft) {
        return new PurgeRequest(List.of(), List.of(prefix), hosts, List.of(), false, soft);
    }

    private static List<String> tagsIn(String field, String value) {
        if (value.equals(ANYTHING)) {
            return List.of(ANYTHING);
        }
        // Fastly's and Varnish's own headers are plain lists, in which any character is text.
        boolean isPlain = field.contains("surrogate-key") || field.startsWith("xkey");
        List<String> lists = isPlain ? List.of(value) : alternatives(value);
        // An anchor at the start alone makes a prefix. At the end alone, it is how API Platform names a whole tag.
        if ((lists.isEmpty() && !value.isEmpty()) || (!isPlain && count(value, '^') > count(value, '$'))) {
            throw new IllegalArgumentException(field + " is an expression that is more than a list of tags");
        }
        return lists.stream().flatMap(list -> Tags.inList(list).stream()).toList();
    }

    /** Symfony names hosts by an expression. If that is more than a list of whole names, all hosts are purged. */
    private static List<String> hostsOf(Request request) {
        List<String> named = request.fields().lines("x-host");
        if (named.isEmpty()) {
            return List.of(PublicAddress.of(request).authority());
        }
        String expression = String.join("|", named);
        return expression.startsWith("^")
                        && expression.endsWith("$")
                        && count(expression, '^') == count(expression, '$')
                ? alternatives(expression)
                : List.of();
    }

    private static long count(String text, char wanted) {
        return text.chars().filter(each -> each == wanted).count();
    }

    /** The texts in an expression such as {@code ^(a|b)$}. Empty if it is more than such a list. */
    private static List<String> alternatives(String expression) {
        List<String> texts = new ArrayList<>();
        for (String part : BOUNDARY.matcher(expression).replaceAll("${kept}").split("\\|", -1)) {
            Matcher alternative = ALTERNATIVE.matcher(part);
            if (!alternative.matches()) {
                return List.of();
            }
            texts.add(unescaped(alternative.group(1)));
        }
        return texts;
    }

    /** What every path that the expression matches starts with. A dot is taken for itself, which is what plug-ins mean. */
    private static String literalStart(String expression) {
        if (expression.contains("|")) {
            throw new IllegalArgumentException(
                    "the path is an expression with alternatives; purge each prefix by itself");
        }
        String start = LITERAL_START
                .matcher(expression)
                .results()
                .findFirst()
                .orElseThrow()
                .group();
        return start.isEmpty() ? "/" : unescaped(start);
    }

    private static String unescaped(String literal) {
        return literal.replaceAll("\\\\(.)", "$1");
    }
}
