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
 * TLS for new connections, with the last good certificate that the files have held.
 *
 * <p>Event loops start handshakes, and one other thread at a time calls {@link #renew}. A context is native and counted:
 * each connection holds the one that it began with, and the monitor keeps it from being freed before then.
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
        context = contextOf(KeyPairLoader.parse(lastSeen));
    }

    /** Starts TLS when the client does. If its first bytes are something else, it passes them on and leaves. */
    public ChannelHandler newHandler() {
        return new OptionalSslHandler(context) {
            @Override
            protected SslHandler newSslHandler(ChannelHandlerContext connection, SslContext whenConnected) {
                return start(connection.alloc());
            }
        };
    }

    /** Takes what the files hold, if that is new and was there at the last call too, so is not still being written. */
    public void renew() {
        PemFiles now = PemFiles.read(lastSeen.certificateFile(), lastSeen.keyFile());
        boolean settled = now.equals(lastSeen);
        lastSeen = now;
        if (!settled || now.equals(lastTried)) {
            return;
        }
        lastTried = now;
        try {
            CertifiedKey pair = KeyPairLoader.parse(now);
            replace(contextOf(pair));
            LOG.info(
                    "Using the new certificate in {}, valid until {}",
                    now.certificateFile(),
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

    private static SslContext contextOf(CertifiedKey pair) throws IOException {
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
            // With no keys given, this turns tickets on and leaves BoringSSL to make and rotate its own.
            sessions.setTicketKeys(new OpenSslSessionTicketKey[0]);
        }
        return context;
    }
}
