package dev.herdless.admin;

import dev.herdless.http.Digest;
import dev.herdless.http.Syntax;
import dev.herdless.http.Url;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;

/**
 * Decides who may use the protected endpoints.
 *
 * <p>If a token is set, a request must present it, and nothing else matters. Without a token, a request must come
 * directly from this machine: the server must listen on loopback, and the request must come neither through a proxy nor
 * from another site's page in a local browser.
 *
 * @param token empty if none is set
 * @param loopback whether the server listens on a loopback address only
 */
record AccessCheck(String token, boolean loopback) {
    private static final Set<String> OWN_SITE = Set.of("same-origin", "none");
    private static final List<String> ADDED_BY_PROXIES = List.of("Via", "Forwarded", "X-Forwarded-For", "X-Real-IP");

    boolean allows(HttpHeaders headers) {
        try {
            check(headers);
            return true;
        } catch (ApiException denied) {
            return false;
        }
    }

    /** @throws ApiException if the request is not allowed */
    void check(HttpHeaders headers) {
        if (!token.isEmpty()) {
            checkToken(headers.get(HttpHeaderNames.AUTHORIZATION, ""));
            return;
        }
        if (!loopback) {
            throw new ApiException(
                    403,
                    "The admin port is reachable from other machines, so this request needs a token. Set"
                            + " HERDLESS_ADMIN_TOKEN or admin.token.");
        }
        if (ADDED_BY_PROXIES.stream().anyMatch(headers::contains)) {
            throw new ApiException(
                    403,
                    "This request came through a proxy, so it needs a token. Set HERDLESS_ADMIN_TOKEN or"
                            + " admin.token.");
        }
        // Any page in a browser on this machine can send requests to loopback. Origin and Sec-Fetch-Site reveal such a
        // request. A page that points its own domain at 127.0.0.1 (DNS rebinding) counts as same-origin, but its domain
        // is still in Host.
        String host = headers.get(HttpHeaderNames.HOST, "localhost");
        if (!isLoopback(Url.hostName(host))) {
            throw new ApiException(
                    403,
                    "No admin token is set, so the admin API accepts only localhost or a loopback address, such"
                            + " as 127.0.0.1, as its host.");
        }
        String own = "http://" + host;
        if (!headers.get(HttpHeaderNames.ORIGIN, own).equalsIgnoreCase(own)
                || !OWN_SITE.contains(headers.get("Sec-Fetch-Site", "none"))) {
            throw new ApiException(403, "The admin API does not accept requests from pages of other sites.");
        }
    }

    /** Compares digests in constant time, so that timing reveals neither the token nor its length. */
    private void checkToken(String authorization) {
        if (!Syntax.before(authorization, ' ').equalsIgnoreCase("Bearer")) {
            throw new ApiException(401, "This request needs the admin token. Send it as Authorization: Bearer TOKEN.");
        }
        Digest given = Digest.of(Syntax.after(authorization, ' ').strip());
        Digest expected = Digest.of(token);
        if (((given.high() ^ expected.high()) | (given.low() ^ expected.low())) != 0) {
            throw new ApiException(401, "The admin token is wrong.");
        }
    }

    private static boolean isLoopback(String hostName) {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(hostName);
        return literal == null ? hostName.equalsIgnoreCase("localhost") : literal.isLoopbackAddress();
    }

    /** Leaves out the token, which a record would print. */
    @Override
    public String toString() {
        return "AccessCheck";
    }
}
