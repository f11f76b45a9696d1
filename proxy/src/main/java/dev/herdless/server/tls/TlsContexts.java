package dev.herdless.server.tls;

import dev.herdless.server.tls.KeyPairLoader.CertifiedKey;
import dev.herdless.server.tls.KeyPairLoader.PemFiles;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2SecurityUtil;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.OpenSslSessionTicketKey;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Provides TLS for new connections, using the last valid certificate and key that were found in the files.
 *
 * <p>Event loops start handshakes, while one background thread at a time calls {@link #renew}. An {@link SslContext} is
 * native memory with a reference count. Each connection retains the context that it started with, so a renewal does not
 * disturb it. This object's lock keeps a context from being freed before a new connection has retained it.
 */
public final class TlsContexts implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TlsContexts.class);

    private static final long HANDSHAKE_MILLIS = 10_000;
    private static final long SESSION_SECONDS = 3600;

    private volatile SslContext context;
    private boolean closed;
    private PemFiles lastSeen;
    private PemFiles lastTried;

    /** @throws IOException naming the file and what is wrong with it */
    public TlsContexts(Path certificateFile, Path keyFile) throws IOException {
        lastSeen = PemFiles.read(certificateFile, keyFile);
        lastTried = lastSeen;
        context = buildContext(KeyPairLoader.parse(lastSeen));
    }

    /** A handler that starts TLS if the client does. Otherwise it passes the bytes on and removes itself. */
    public ChannelHandler newHandler() {
        return new OptionalSslHandler(context) {
            @Override
            protected SslHandler newSslHandler(ChannelHandlerContext connection, SslContext whenConnected) {
                return start(connection.alloc());
            }
        };
    }

    /**
     * Switches to the pair in the files, if it has changed. The contents must be the same as at the previous call, so
     * that a file that is still being written is not used.
     */
    public void renew() {
        PemFiles current = PemFiles.read(lastSeen.certificateFile(), lastSeen.keyFile());
        boolean stable = current.equals(lastSeen);
        lastSeen = current;
        if (!stable || current.equals(lastTried)) {
            return;
        }
        lastTried = current;
        try {
            CertifiedKey pair = KeyPairLoader.parse(current);
            replace(buildContext(pair));
            LOG.info(
                    "Using the new certificate in {}, valid until {}",
                    current.certificateFile(),
                    pair.chain().get(0).getNotAfter().toInstant());
        } catch (IOException e) {
            LOG.warn("Keeping the certificate in use: {}", e.getMessage());
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            ReferenceCountUtil.release(context);
        }
    }

    private synchronized SslHandler start(ByteBufAllocator allocator) {
        SslHandler handler = context.newHandler(allocator);
        handler.setHandshakeTimeoutMillis(HANDSHAKE_MILLIS);
        return handler;
    }

    private synchronized void replace(SslContext next) {
        ReferenceCountUtil.release(closed ? next : context);
        context = next;
    }

    private static SslContext buildContext(CertifiedKey pair) throws IOException {
        SslContext context = SslContextBuilder.forServer(pair.key(), pair.chain())
                .sslProvider(OpenSsl.isAvailable() ? SslProvider.OPENSSL_REFCNT : SslProvider.JDK)
                .protocols("TLSv1.3", "TLSv1.2")
                .ciphers(Http2SecurityUtil.CIPHERS, SupportedCipherSuiteFilter.INSTANCE)
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        ApplicationProtocolNames.HTTP_2,
                        ApplicationProtocolNames.HTTP_1_1))
                .sessionTimeout(SESSION_SECONDS)
                .option(OpenSslContextOption.USE_TASKS, false)
                .build();
        if (context.sessionContext() instanceof OpenSslSessionContext sessions) {
            // Passing no keys turns session tickets on, and lets BoringSSL generate and rotate the keys.
            sessions.setTicketKeys(new OpenSslSessionTicketKey[0]);
        }
        return context;
    }
}
