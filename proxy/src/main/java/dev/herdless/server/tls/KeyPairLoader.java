package dev.herdless.server.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads a certificate chain and its private key from PEM files, and checks that they belong together. */
public final class KeyPairLoader {
    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)(-----END \\1-----|\\z)", Pattern.DOTALL);

    private static final int DER_OCTET_STRING = 0x04;
    private static final int DER_SEQUENCE = 0x30;
    private static final byte[] DER_ZERO = {0x02, 1, 0};

    /** A certificate chain, with the server's own certificate first, and the private key that belongs to it. */
    public record CertifiedKey(List<X509Certificate> chain, PrivateKey key) {}

    /** The contents of the two files at one moment. A file that cannot be read counts as empty. */
    record PemFiles(Path certificateFile, Path keyFile, String certificates, String key) {
        static PemFiles read(Path certificateFile, Path keyFile) {
            return new PemFiles(certificateFile, keyFile, textOf(certificateFile), textOf(keyFile));
        }

        private static String textOf(Path file) {
            try (InputStream in = Files.newInputStream(file)) {
                return new String(in.readNBytes(MAX_FILE_BYTES), ISO_8859_1);
            } catch (IOException e) {
                return "";
            }
        }
    }

    private KeyPairLoader() {}

    /** @throws IOException naming the file and what is wrong with it */
    public static CertifiedKey load(Path certificateFile, Path keyFile) throws IOException {
        return parse(PemFiles.read(certificateFile, keyFile));
    }

    static CertifiedKey parse(PemFiles pem) throws IOException {
        Path certificateFile = pem.certificateFile();
        Path keyFile = pem.keyFile();
        List<X509Certificate> chain = chain(certificateFile, pem.certificates());
        PublicKey publicKey = chain.get(0).getPublicKey();
        if (!List.of("RSA", "EC").contains(publicKey.getAlgorithm())) {
            throw new IOException(
                    certificateFile + " is for a key of type " + publicKey.getAlgorithm() + "; use RSA or EC");
        }
        MatchResult block = blocks(keyFile, pem.key(), "PRIVATE KEY").get(0);
        if (block.group().contains("ENCRYPTED")) {
            throw new IOException(keyFile + " is encrypted; remove its passphrase with `openssl pkey`");
        }
        String mismatch = "the key in " + keyFile + " does not belong to the first certificate in " + certificateFile;
        try {
            byte[] der = Base64.getMimeDecoder().decode(block.group(2));
            PrivateKey key = KeyFactory.getInstance(publicKey.getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(
                            block.group(1).equals("PRIVATE KEY") ? der : toPkcs8(der, publicKey)));
            if (!keysMatch(key, publicKey)) {
                throw new IOException(mismatch);
            }
            return new CertifiedKey(chain, key);
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new IOException(mismatch, e);
        }
    }

    private static List<X509Certificate> chain(Path file, String text) throws IOException {
        List<X509Certificate> chain = new ArrayList<>();
        try {
            for (MatchResult block : blocks(file, text, "CERTIFICATE")) {
                InputStream der =
                        new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.group(2)));
                chain.add((X509Certificate)
                        CertificateFactory.getInstance("X.509").generateCertificate(der));
            }
            return chain;
        } catch (CertificateException | IllegalArgumentException e) {
            throw new IOException(file + " holds a damaged certificate", e);
        }
    }

    /** The PEM blocks of this kind, at least one. Other blocks and text between blocks are ignored (RFC 7468 §2). */
    private static List<MatchResult> blocks(Path file, String text, String kind) throws IOException {
        List<MatchResult> blocks = BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).endsWith(kind))
                .toList();
        if (blocks.isEmpty()) {
            throw new IOException(file + " cannot be read, or holds no " + kind + " in PEM form");
        }
        if (blocks.get(blocks.size() - 1).group(3).isEmpty()) {
            throw new IOException(file + " is cut short");
        }
        return blocks;
    }

    private static boolean keysMatch(PrivateKey key, PublicKey publicKey) throws GeneralSecurityException {
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(publicKey);
        return signature.verify(signed);
    }

    /**
     * Java reads only PKCS #8 keys. A PKCS #8 key is an "RSA PRIVATE KEY" or "EC PRIVATE KEY" preceded by an algorithm
     * identifier (RFC 5958 §2). The encoded public key starts with the same identifier (RFC 5280 §4.1), so it is copied
     * from there.
     */
    private static byte[] toPkcs8(byte[] key, PublicKey publicKey) {
        byte[] info = publicKey.getEncoded();
        int start = info[1] < 0 ? 2 + (info[1] & 0x7f) : 2;
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(DER_SEQUENCE, DER_ZERO, algorithm, der(DER_OCTET_STRING, key));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        int lengthBytes = Math.max(1, (BigInteger.valueOf(length).bitLength() + 7) / Byte.SIZE);
        if (length >= 0x80) {
            out.write(0x80 | lengthBytes);
        }
        for (int i = lengthBytes - 1; i >= 0; i--) {
            out.write(length >>> (i * Byte.SIZE));
        }
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }
}
