package dev.herdless.server;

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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * TLS for new connections, with the last good certificate that the files have held.
 *
 * <p>Event loops start handshakes, and one other thread at a time calls {@link #renew}. A context is native and counted:
 * each connection holds the one that it began with, and the monitor keeps it from being freed before then.
 */
final class Handshakes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Handshakes.class);

    private static final long HANDSHAKE_MILLIS = 10_000;
    private static final long SESSION_SECONDS = 3600;

    private volatile SslContext context;
    private boolean closed;
    private Identity.Pem lastSeen;
    private Identity.Pem lastTried;

    /** @throws IOException naming the file and what is wrong with it */
    Handshakes(ServerSettings.Tls files) throws IOException {
        lastSeen = Identity.Pem.read(files);
        lastTried = lastSeen;
        context = contextOf(Identity.of(lastSeen));
    }

    /** Starts TLS when the client does. If its first bytes are something else, it passes them on and leaves. */
    ChannelHandler newHandler() {
        return new OptionalSslHandler(context) {
            @Override
            protected SslHandler newSslHandler(ChannelHandlerContext connection, SslContext whenConnected) {
                return start(connection.alloc());
            }
        };
    }

    /** Takes what the files hold, if that is new and was there at the last call too, so is not still being written. */
    void renew() {
        ServerSettings.Tls files = lastSeen.files();
        Identity.Pem now = Identity.Pem.read(files);
        boolean settled = now.equals(lastSeen);
        lastSeen = now;
        if (!settled || now.equals(lastTried)) {
            return;
        }
        lastTried = now;
        try {
            Identity identity = Identity.of(now);
            replace(contextOf(identity));
            LOG.info(
                    "Using the new certificate in {}, valid until {}",
                    files.certificate(),
                    identity.chain().get(0).getNotAfter().toInstant());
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

    private static SslContext contextOf(Identity identity) throws IOException {
        SslContext context = SslContextBuilder.forServer(identity.key(), identity.chain())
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
