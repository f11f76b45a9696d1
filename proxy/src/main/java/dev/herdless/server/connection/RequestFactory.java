package dev.herdless.server.connection;

import dev.herdless.http.FieldKind;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Url;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Validates the request heads of one connection and turns them into {@link Request}s, by the rules that all versions of
 * HTTP share. It removes hop-by-hop fields, and forwarding fields unless the peer is a trusted proxy. Only the
 * connection's event loop may use it.
 */
public final class RequestFactory {
    private final InetSocketAddress peer;
    private final String peerAddress;
    private final boolean secure;
    private final Supplier<List<Subnet>> trustedProxies;

    private @Nullable List<Subnet> lastTrustedProxies;
    private boolean trusted;

    public RequestFactory(InetSocketAddress peer, boolean secure, Supplier<List<Subnet>> trustedProxies) {
        this.peer = peer;
        this.peerAddress = NetUtil.toAddressString(peer.getAddress());
        this.secure = secure;
        this.trustedProxies = trustedProxies;
    }

    public boolean isSecure() {
        return secure;
    }

    /**
     * @param fields as received, including {@code Host}. They are modified in place and become the request's fields
     * @param version 1.0, 1.1 or 2
     */
    public Request create(HttpMethod method, String target, Fields fields, String version, long bodyLength)
            throws InvalidRequestException {
        if (method.equals(HttpMethod.CONNECT)) {
            throw new InvalidRequestException(501, "CONNECT is for forward proxies.");
        }
        checkCharacters(target);
        String host = host(fields.get(Header.HOST));
        String path = target;
        if (!target.startsWith("/") && !(target.equals("*") && method.equals(HttpMethod.OPTIONS))) {
            // RFC 9112 §3.2.2: the host in an absolute target replaces Host.
            Url url = Url.read(target);
            if (url == null) {
                throw new InvalidRequestException(400, "The request's target is neither a path nor an http URL.");
            }
            path = url.target();
            host = host(url.host());
            fields.set(Header.HOST, host);
        }
        boolean webSocket = version.equals("1.1")
                && bodyLength == 0
                && fields.hasMember(Header.UPGRADE, "websocket")
                && fields.hasMember(Header.CONNECTION, "upgrade");
        fields.removeHopByHop();
        if (webSocket) {
            fields.add(Header.UPGRADE, "websocket");
        }
        if (fields.has(FieldKind.FORWARDING) && !isTrusted()) {
            fields.removeAll(FieldKind.FORWARDING.bit());
        }
        return new Request(method, path, fields, host, secure, version, peerAddress, bodyLength);
    }

    private static void checkCharacters(String target) throws InvalidRequestException {
        for (int i = 0; i < target.length(); i++) {
            char c = target.charAt(i);
            if (c <= ' ' || c == 0x7f || c == '#') {
                throw new InvalidRequestException(
                        400, "The request's target has a space, a control character or a fragment.");
            }
        }
    }

    /** Two {@code Host} lines arrive here joined by a comma. No valid host has a comma, so they are rejected. */
    private static String host(@Nullable String sent) throws InvalidRequestException {
        if (sent == null) {
            throw new InvalidRequestException(400, "The request has no Host.");
        }
        String host = Url.authority(sent);
        if (host.isEmpty()) {
            throw new InvalidRequestException(400, "The request's Host is malformed, or given more than once.");
        }
        return host;
    }

    @SuppressWarnings("ReferenceEquality") // A reload always installs a new list.
    private boolean isTrusted() {
        List<Subnet> subnets = trustedProxies.get();
        if (subnets != lastTrustedProxies) {
            lastTrustedProxies = subnets;
            trusted = subnets.stream().anyMatch(subnet -> subnet.contains(peer));
        }
        return trusted;
    }
}
