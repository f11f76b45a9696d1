package dev.herdless.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.nimbusds.jose.JWSObject;
import dev.herdless.budget.BufferBudget;
import dev.herdless.http.Syntax;
import dev.herdless.policy.key.Admission;
import dev.herdless.policy.key.Verification;
import dev.herdless.policy.route.VerifierSettings;
import dev.herdless.testing.FakeClock;
import dev.herdless.testing.Issuer;
import java.io.IOException;
import java.text.ParseException;
import java.util.List;

/** Targets for {@code scripts/fuzz}. Only a valid token that a configured key has signed may pass. */
public final class JwtFuzz {
    private static final String SECRET = "s".repeat(32);

    private JwtFuzz() {}

    /** The input is tried as a whole credential. It is also signed, as the header's members, a bar, and the claims. */
    public static final class OfTokens {
        private static final FakeClock CLOCK = new FakeClock();
        private static final VerifierSettings.Keys KEYS = new VerifierSettings.Keys.Secret(SECRET);
        private static final JsonMapper JSON = new JsonMapper();
        private static final Verifier VERIFIER = new JwtVerifier(
                new VerifierSettings.Jwt("app", KEYS, "id", List.of("shop"), null),
                new ClaimReader(List.of("tenant")),
                new KeySource(KEYS, Runnable::run, CLOCK),
                new Verifiers.Shared(
                        new VerificationTable(CLOCK, 1 << 24),
                        Runnable::run,
                        null,
                        null,
                        new BufferBudget(1 << 30, 1 << 30),
                        CLOCK),
                new ResultCounts());

        public static void fuzzerTestOneInput(byte[] data) throws IOException {
            String text = new String(data, UTF_8).replace('\'', '"');
            String header = Syntax.before(text, '|');
            String claims = Syntax.after(text, '|');

            assertThat(verify(text)).isInstanceOf(Verification.Failure.class);
            assertThat(verify(Issuer.withHmac(header, claims, "x".repeat(32).getBytes(UTF_8))))
                    .isInstanceOf(Verification.Failure.class);
            if (verify(Issuer.withHmac(header, claims, SECRET.getBytes(UTF_8)))
                    instanceof Verification.Verified verified) {
                JsonNode signed = JSON.readTree("{" + claims + "}");
                JsonNode audience = signed.path("aud");
                assertThat(signed.path("iss").textValue()).isEqualTo("id");
                assertThat(audience.isArray() ? audience : List.of(audience))
                        .anyMatch(each -> "shop".equals(each.textValue()));
                assertThat(signed.path("exp").doubleValue() * 1000).isGreaterThan((double) CLOCK.wallMillis());
                assertThat(signed.path("nbf").doubleValue() * 1000).isLessThan(CLOCK.wallMillis() + 1.0);
                assertThat(signed.has("cnf")).isFalse();
                assertThat(verified.claims().containsKey("tenant")).isEqualTo(signed.hasNonNull("tenant"));
            }
        }

        /** An examination that throws gives {@code UNAVAILABLE}. */
        private static Verification verify(String token) {
            Verification result = VERIFIER.inspect(new Admission.NeedsVerification(null, null, "Bearer " + token))
                    .join();
            assertThat(result).isNotEqualTo(Verification.Failure.UNAVAILABLE);
            return result;
        }
    }

    /** A key set is refused with a message that quotes nothing, or has only keys that a stranger cannot sign for. */
    public static final class OfKeySets {
        private static final String HMAC = Issuer.withHmac("'alg':'HS256'", Issuer.CLAIMS, SECRET.getBytes(UTF_8));
        private static final List<String> FORGED = List.of(
                HMAC,
                Issuer.EC.token("'alg':'ES256'", Issuer.CLAIMS),
                Issuer.RSA.token("'alg':'RS256'", Issuer.CLAIMS));

        public static void fuzzerTestOneInput(byte[] data) throws ParseException {
            String text = new String(data, UTF_8);
            SigningKeys keys;
            try {
                keys = SigningKeys.parse(text);
            } catch (IllegalArgumentException refused) {
                assertThat(refused).hasMessageStartingWith("is neither a JWKS").hasMessageEndingWith("such a key");
                return;
            }
            assertThat(SigningKeys.parse(text).version()).isEqualTo(keys.version());
            assertThat(keys.failureOf(JWSObject.parse(HMAC))).isEqualTo(Verification.Failure.UNKNOWN_KEY);
            for (String token : FORGED) {
                assertThat(keys.failureOf(JWSObject.parse(token))).isNotNull();
            }
        }
    }
}
