package dev.herdless.policy;

import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Url;
import java.util.Locale;
import java.util.Set;

/**
 * The scheme, host and port that the client used. Behind a trusted proxy they come from its forwarding headers, of
 * whichever kind, so that every way of telling one address gives one key.
 *
 * @param hostHeader what the client sent as {@code Host}
 * @param authority with the port unless that is the scheme's default
 * @param agreed false if the headers are malformed or contradict each other. Origins differ in which they believe, so
 *     the address is then that of the request itself, and the headers keep entries apart as they stand
 */
record PublicAddress(boolean secure, String hostHeader, String authority, boolean agreed) {
    private static final Set<String> FIELDS = Set.of(
            "forwarded",
            "x-forwarded-host",
            "x-forwarded-port",
            "x-forwarded-proto",
            "x-forwarded-protocol",
            "x-forwarded-scheme",
            "x-forwarded-ssl");

    static PublicAddress of(Request request) {
        Fields fields = request.fields();
        if (!fields.has(FieldKind.FORWARDING)) {
            return direct(request, true);
        }
        Claims claims = new Claims();
        for (int i = 0; i < fields.size(); i++) {
            if (isToldBy(fields.name(i))) {
                claims.read(fields.name(i).lowerCase(), fields.value(i));
            }
        }
        return claims.toAddress(request);
    }

    static boolean isToldBy(FieldName name) {
        return name.kind() == FieldKind.FORWARDING && FIELDS.contains(name.lowerCase());
    }

    String scheme() {
        return secure ? "https" : "http";
    }

    private static PublicAddress direct(Request request, boolean agreed) {
        return new PublicAddress(
                request.secure(), request.host(), Url.withoutDefaultPort(request.host(), request.secure()), agreed);
    }

    /** What the headers have said so far. Each part is empty until one of them gives it. */
    private static final class Claims {
        private String scheme = "";
        private String host = "";
        private String port = "";
        private boolean agreed = true;

        void read(String name, String value) {
            switch (name) {
                case "forwarded" -> readForwarded(value);
                case "x-forwarded-host" -> host = mergeAll(host, value);
                case "x-forwarded-proto" -> scheme = mergeAll(scheme, value);
                case "x-forwarded-port" -> port = merge(port, value);
                case "x-forwarded-ssl" -> scheme = merge(scheme, value.equalsIgnoreCase("on") ? "https" : "http");
                default -> scheme = merge(scheme, value);
            }
        }

        PublicAddress toAddress(Request request) {
            boolean secure = scheme.isEmpty() ? request.secure() : scheme.equals("https");
            String named = host.isEmpty() ? request.host() : Url.authority(host);
            boolean hasPort = !Url.hostName(named).equals(named);
            boolean wellFormed = (secure || scheme.isEmpty() || scheme.equals("http"))
                    && !named.isEmpty()
                    && (port.isEmpty() || (hasPort ? named.endsWith(":" + port) : Syntax.number(port) > 0));
            if (!agreed || !wellFormed) {
                return direct(request, false);
            }
            boolean defaultPort = port.isEmpty() || port.equals(secure ? "443" : "80");
            return new PublicAddress(
                    secure,
                    named,
                    hasPort || defaultPort ? Url.withoutDefaultPort(named, secure) : named + ":" + port,
                    true);
        }

        /** RFC 7239 §4. */
        private void readForwarded(String value) {
            for (String hop : Syntax.split(value, ',')) {
                for (String pair : Syntax.split(hop, ';')) {
                    String argument = Syntax.unquote(Syntax.after(pair, '='));
                    switch (Syntax.before(pair, '=').toLowerCase(Locale.ROOT)) {
                        case "host" -> host = merge(host, argument);
                        case "proto" -> scheme = merge(scheme, argument);
                        case "for", "by" -> {}
                        default -> agreed = false;
                    }
                }
            }
        }

        /** @param told one value, or one from each of several proxies */
        private String mergeAll(String known, String told) {
            String merged = known;
            for (String value : told.split(",", -1)) {
                merged = merge(merged, value.strip());
            }
            return merged;
        }

        private String merge(String known, String told) {
            agreed &= !told.isEmpty() && (known.isEmpty() || known.equalsIgnoreCase(told));
            return told.toLowerCase(Locale.ROOT);
        }
    }
}
