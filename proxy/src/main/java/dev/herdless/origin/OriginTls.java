package dev.herdless.origin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.regex.Pattern;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** The TLS client context of an origin. If all of its servers use plain HTTP, no TLS library is loaded. */
public final class OriginTls {
    private static final Pattern SINGLE_LABEL = Pattern.compile("\\p{Alnum}([\\p{Alnum}-]{0,61}\\p{Alnum})?");

    private final List<X509Certificate> authorities;
    private final @Nullable SslContext context;

    private OriginTls(List<X509Certificate> authorities, @Nullable SslContext context) {
        this.authorities = authorities;
        this.context = context;
    }

    /** @throws IllegalArgumentException if the {@code ca} file is unreadable or has no certificates */
    public static OriginTls of(OriginSettings settings) {
        Path ca = settings.ca();
        try {
            List<X509Certificate> authorities = ca == null ? List.of() : read(ca);
            boolean needed = settings.servers().stream().anyMatch(OriginSettings.Server::secure);
            return new OriginTls(authorities, needed ? context(authorities) : null);
        } catch (IOException | CertificateException e) {
            String why = e instanceof NoSuchFileException
                    ? "there is no such file"
                    : e instanceof CertificateException ? "it is not a file of PEM certificates" : e.toString();
            String what = ca == null ? "the JVM's trust store" : "the ca file " + ca;
            throw new IllegalArgumentException("origin " + settings.name() + ": cannot use " + what + ": " + why, e);
        }
    }

    public boolean trustsSameAuthorities(OriginTls other) {
        return authorities.equals(other.authorities);
    }

    /** The handler sends the server's name by SNI, and accepts only a certificate for that name. */
    public SslHandler newHandler(ByteBufAllocator allocator, OriginSettings.Server server) {
        SslHandler tls = requireNonNull(context).newHandler(allocator, server.host(), server.port());
        if (SINGLE_LABEL.matcher(server.host()).matches()) {
            // By default the TLS engines omit SNI for a name without a dot, such as a Docker Compose service.
            SSLParameters parameters = tls.engine().getSSLParameters();
            parameters.setServerNames(List.of(new SNIHostName(server.host())));
            tls.engine().setSSLParameters(parameters);
        }
        return tls;
    }

    private static List<X509Certificate> read(Path ca) throws IOException, CertificateException {
        // CertificateFactory does not accept a byte-order mark.
        byte[] pem =
                new String(Files.readAllBytes(ca), UTF_8).replace("\ufeff", "").getBytes(UTF_8);
        List<X509Certificate> certificates =
                CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem)).stream()
                        .map(X509Certificate.class::cast)
                        .toList();
        if (certificates.isEmpty()) {
            throw new CertificateException("empty");
        }
        return certificates;
    }

    private static SslContext context(List<X509Certificate> authorities) throws SSLException {
        SslContextBuilder builder = SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
        return (authorities.isEmpty() ? builder : builder.trustManager(authorities)).build();
    }
}
