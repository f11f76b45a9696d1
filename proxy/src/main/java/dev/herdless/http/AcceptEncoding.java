package dev.herdless.http;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a client can read (RFC 9110 §12.5.3). One that does not say gets no coding, as is the custom.
 *
 * @param best the one with the highest weight
 */
public record AcceptEncoding(Set<Coding> acceptable, Coding best) {
    private static final AcceptEncoding UNSAID = new AcceptEncoding(Set.of(Coding.IDENTITY), Coding.IDENTITY);
    private static final Pattern WEIGHT = Pattern.compile("\\s*[qQ]\\s*=\\s*([01](?:\\.\\d*)?|\\.\\d+)\\s*");
    private static final double UNNAMED_IDENTITY_WEIGHT = 0.0001;
    private static final Memo<AcceptEncoding> PARSED = new Memo<>(AcceptEncoding::parse);

    public static AcceptEncoding of(Fields request) {
        String value = request.get(Header.ACCEPT_ENCODING);
        return value == null ? UNSAID : PARSED.get(value);
    }

    static AcceptEncoding parse(String value) {
        Map<Coding, Double> weights = new EnumMap<>(Coding.class);
        Double wildcard = null;
        for (String member : Syntax.split(value, ',')) {
            String token = Syntax.before(member, ';').trim();
            Matcher weight = WEIGHT.matcher(member.indexOf(';') < 0 ? "q=1" : Syntax.after(member, ';'));
            double q = weight.matches() ? Double.parseDouble(weight.group(1)) : 0;
            Coding coding = Coding.named(token);
            if (coding != null) {
                weights.merge(coding, q, Math::min);
            } else if (token.equals("*")) {
                wildcard = q;
            }
        }
        Set<Coding> acceptable = EnumSet.noneOf(Coding.class);
        Coding best = Coding.IDENTITY;
        double bestWeight = 0;
        for (Coding coding : Coding.values()) {
            double unnamed = wildcard != null ? wildcard : coding == Coding.IDENTITY ? UNNAMED_IDENTITY_WEIGHT : 0;
            double q = weights.getOrDefault(coding, unnamed);
            if (q > 0) {
                acceptable.add(coding);
                best = q >= bestWeight ? coding : best;
                bestWeight = Math.max(q, bestWeight);
            }
        }
        return new AcceptEncoding(acceptable, best);
    }
}
