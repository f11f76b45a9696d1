package dev.herdless.http;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A member of an {@code Accept-…} field, with its weight (RFC 9110 §12.4.2). A malformed weight counts as 0. */
public record Weighted(String token, double weight) {
    private static final Pattern WEIGHT = Pattern.compile("\\s*[qQ]\\s*=\\s*([01](?:\\.\\d*)?|\\.\\d+)\\s*");

    public static List<Weighted> parse(String value) {
        return Syntax.split(value, ',').stream().map(Weighted::parseMember).toList();
    }

    private static Weighted parseMember(String member) {
        Matcher weight = WEIGHT.matcher(member.indexOf(';') < 0 ? "q=1" : Syntax.after(member, ';'));
        return new Weighted(
                Syntax.before(member, ';').trim(), weight.matches() ? Double.parseDouble(weight.group(1)) : 0);
    }
}
