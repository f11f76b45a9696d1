package dev.herdless.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.MACVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.AsymmetricJWK;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.KeyOperation;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.util.JSONObjectUtils;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Verification;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.EdECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.X509EncodedKeySpec;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys with which an issuer's tokens may be signed. Immutable.
 *
 * <p>Each key brings the algorithms that it may be used with, and a token only chooses among those. So a token cannot turn a
 * public key into an HMAC secret, or ask for no signature (RFC 8725 §2.1). A key or URL in a token's own header is never used.
 */
public final class SigningKeys {
    /** RFC 7518 §3.2. */
    public static final int MIN_SECRET_BYTES = 32;

    static final int MAX_TEXT_BYTES = 1 << 20;
    static final SigningKeys NONE = new SigningKeys(List.of());

    /** RFC 7518 §3.3. */
    private static final int MIN_RSA_BITS = 2048;
    /** A token without a {@code kid} could be tried against every key. */
    private static final int MAX_TRIED_KEYS = 8;
    /** What precedes the 32 bytes of an Ed25519 key in its X.509 form (RFC 8410 §10.1). */
    private static final String ED25519_PREFIX = "302a300506032b6570032100";

    private static final Pattern PEM =
            Pattern.compile("-----BEGIN (PUBLIC KEY|CERTIFICATE)-----([\\w+/=\\s]++)-----END");

    private interface SignatureCheck {
        boolean passes(JWSObject token) throws JOSEException, GeneralSecurityException;
    }

    /** @param id null if the key has none, and so may have signed a token with any {@code kid} */
    private record SigningKey(
            @Nullable String id, Set<JWSAlgorithm> algorithms, SignatureCheck check, Digest material) {}

    private final List<SigningKey> keys;
    private final long version;

    private SigningKeys(List<SigningKey> keys) {
        this.keys = keys;
        this.version = keys.stream()
                .mapToLong(key -> Digest.of(key.id + " " + key.material + " "
                                + key.algorithms.stream()
                                        .map(JWSAlgorithm::getName)
                                        .sorted()
                                        .toList())
                        .high())
                .sum();
    }

    /** @throws IllegalArgumentException if it is not a JWKS or PEM file. The message quotes nothing of it */
    public static SigningKeys read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return parse(new String(in.readNBytes(MAX_TEXT_BYTES), UTF_8));
        }
    }

    /** Keys that are for encryption, secret, too short or of an unknown type are left out. */
    static SigningKeys parse(String text) {
        try {
            int json = text.indexOf('{');
            return new SigningKeys(json >= 0 ? fromJwks(text.substring(json)) : fromPem(text));
        } catch (ParseException | GeneralSecurityException | JOSEException | RuntimeException unreadable) {
            throw new IllegalArgumentException(
                    "is neither a JWKS nor PEM with a PUBLIC KEY or a CERTIFICATE; `openssl pkey -pubout` writes such a key",
                    unreadable);
        }
    }

    static SigningKeys ofSecret(String secret) {
        try {
            MACVerifier verifier = new MACVerifier(secret.getBytes(UTF_8));
            return new SigningKeys(
                    List.of(new SigningKey(null, Set.of(JWSAlgorithm.HS256), checkOf(verifier), Digest.of(secret))));
        } catch (JOSEException tooShort) {
            throw new IllegalArgumentException("a secret has at least " + MIN_SECRET_BYTES + " bytes", tooShort);
        }
    }

    public int size() {
        return keys.size();
    }

    /** Equal for equal keys, in any order. */
    long version() {
        return version;
    }

    /** Null if one of the keys has signed the token. */
    Verification.@Nullable Failure failureOf(JWSObject token) {
        String id = token.getHeader().getKeyID();
        List<SigningKey> candidates = keys.stream()
                .filter(key -> id == null || key.id == null || id.equals(key.id))
                .filter(key -> key.algorithms.contains(token.getHeader().getAlgorithm()))
                .limit(MAX_TRIED_KEYS)
                .toList();
        if (candidates.stream().anyMatch(key -> hasSigned(key, token))) {
            return null;
        }
        return candidates.isEmpty() ? Verification.Failure.UNKNOWN_KEY : Verification.Failure.BAD_SIGNATURE;
    }

    private static boolean hasSigned(SigningKey key, JWSObject token) {
        try {
            return key.check.passes(token);
        } catch (JOSEException | GeneralSecurityException malformedSignature) {
            return false;
        }
    }

    private static List<SigningKey> fromJwks(String json) throws ParseException {
        return Stream.of(requireNonNull(JSONObjectUtils.getJSONObjectArray(JSONObjectUtils.parse(json), "keys")))
                .flatMap(member -> Stream.ofNullable(fromJwk(member)))
                .toList();
    }

    /** Null for a key that cannot be used, which must not spoil the rest of its set (RFC 7517 §5). */
    private static @Nullable SigningKey fromJwk(Map<String, Object> member) {
        try {
            JWK jwk = JWK.parse(member);
            boolean forSignatures = (jwk.getKeyUse() == null || jwk.getKeyUse().equals(KeyUse.SIGNATURE))
                    && (jwk.getKeyOperations() == null || jwk.getKeyOperations().contains(KeyOperation.VERIFY));
            PublicKey publicKey = forSignatures ? publicKeyOf(jwk) : null;
            SigningKey key = publicKey == null ? null : keyOf(jwk.getKeyID(), publicKey);
            if (key == null || jwk.getAlgorithm() == null) {
                return key;
            }
            JWSAlgorithm named = JWSAlgorithm.parse(jwk.getAlgorithm().getName());
            return key.algorithms.contains(named)
                    ? new SigningKey(key.id, Set.of(named), key.check, key.material)
                    : null;
        } catch (ParseException | JOSEException | GeneralSecurityException | RuntimeException unusable) {
            return null;
        }
    }

    private static @Nullable PublicKey publicKeyOf(JWK jwk) throws JOSEException, GeneralSecurityException {
        if (jwk instanceof OctetKeyPair pair) {
            return pair.getCurve().equals(Curve.Ed25519)
                    ? decode(HexFormat.of()
                            .parseHex(ED25519_PREFIX + HexFormat.of().formatHex(pair.getDecodedX())))
                    : null;
        }
        return jwk instanceof AsymmetricJWK asymmetric ? asymmetric.toPublicKey() : null;
    }

    private static List<SigningKey> fromPem(String text) throws GeneralSecurityException, JOSEException {
        List<MatchResult> blocks = PEM.matcher(text).results().toList();
        if (blocks.isEmpty()) {
            throw new InvalidKeySpecException("no public key");
        }
        List<SigningKey> keys = new ArrayList<>();
        for (MatchResult block : blocks) {
            byte[] der = Base64.getMimeDecoder().decode(block.group(2));
            SigningKey key = keyOf(
                    null,
                    block.group(1).equals("CERTIFICATE")
                            ? CertificateFactory.getInstance("X.509")
                                    .generateCertificate(new ByteArrayInputStream(der))
                                    .getPublicKey()
                            : decode(der));
            if (key != null) {
                keys.add(key);
            }
        }
        return keys;
    }

    /** Java decodes a key only if it is told the type. */
    private static PublicKey decode(byte[] der) throws GeneralSecurityException {
        for (String type : List.of("RSA", "EC")) {
            try {
                return KeyFactory.getInstance(type).generatePublic(new X509EncodedKeySpec(der));
            } catch (InvalidKeySpecException otherType) {
                // The next type may fit.
            }
        }
        return KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(der));
    }

    private static @Nullable SigningKey keyOf(@Nullable String id, PublicKey key) throws JOSEException {
        Digest material = Digest.of(key.getEncoded());
        if (key instanceof RSAPublicKey rsa) {
            JWSVerifier verifier = new RSASSAVerifier(rsa);
            return rsa.getModulus().bitLength() < MIN_RSA_BITS
                    ? null
                    : new SigningKey(id, verifier.supportedJWSAlgorithms(), checkOf(verifier), material);
        }
        if (key instanceof ECPublicKey ec) {
            JWSVerifier verifier = new ECDSAVerifier(ec);
            return new SigningKey(id, verifier.supportedJWSAlgorithms(), checkOf(verifier), material);
        }
        if (!(key instanceof EdECPublicKey edwards
                && edwards.getParams().getName().equals("Ed25519"))) {
            return null;
        }
        // For Ed25519 the library needs another library, and Java has it built in.
        SignatureCheck check = token -> {
            Signature signature = Signature.getInstance("Ed25519");
            signature.initVerify(key);
            signature.update(token.getSigningInput());
            return signature.verify(token.getSignature().decode());
        };
        return new SigningKey(id, Set.of(JWSAlgorithm.EdDSA, JWSAlgorithm.Ed25519), check, material);
    }

    private static SignatureCheck checkOf(JWSVerifier verifier) {
        return token -> verifier.verify(token.getHeader(), token.getSigningInput(), token.getSignature());
    }
}
