package dev.herdless.http;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;

/**
 * The content codings that a client accepts (RFC 9110 §12.5.3). A request without {@code Accept-Encoding} gets an
 * uncompressed response, as is customary.
 *
 * @param best the acceptable coding with the highest weight
 */
public record AcceptEncoding(Set<Coding> acceptable, Coding best) {
    private static final AcceptEncoding ABSENT = new AcceptEncoding(Set.of(Coding.IDENTITY), Coding.IDENTITY);
    private static final double IMPLICIT_IDENTITY_WEIGHT = 0.0001;
    private static final ParseCache<AcceptEncoding> PARSED = new ParseCache<>(AcceptEncoding::parse);

    public static AcceptEncoding of(Fields request) {
        String value = request.get(Header.ACCEPT_ENCODING);
        return value == null ? ABSENT : PARSED.get(value);
    }

    static AcceptEncoding parse(String value) {
        Map<Coding, Double> weights = new EnumMap<>(Coding.class);
        Double wildcard = null;
        for (Weighted member : Weighted.parse(value)) {
            Coding coding = Coding.named(member.token());
            if (coding != null) {
                weights.merge(coding, member.weight(), Math::min);
            } else if (member.token().equals("*")) {
                wildcard = member.weight();
            }
        }
        Set<Coding> acceptable = EnumSet.noneOf(Coding.class);
        Coding best = Coding.IDENTITY;
        double bestWeight = 0;
        for (Coding coding : Coding.values()) {
            double defaultWeight =
                    wildcard != null ? wildcard : coding == Coding.IDENTITY ? IMPLICIT_IDENTITY_WEIGHT : 0;
            double q = weights.getOrDefault(coding, defaultWeight);
            if (q > 0) {
                acceptable.add(coding);
                best = q >= bestWeight ? coding : best;
                bestWeight = Math.max(q, bestWeight);
            }
        }
        return new AcceptEncoding(acceptable, best);
    }
}
