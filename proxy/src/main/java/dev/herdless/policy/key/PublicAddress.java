package dev.herdless.policy.key;

import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Url;
import java.util.Locale;
import java.util.Set;

/**
 * The scheme, host and port that the client used. Behind a trusted proxy they come from its forwarding headers. Every
 * way of writing one address in those headers gives the same key.
 *
 * @param hostHeader what the client sent as {@code Host}
 * @param authority with the port, unless that is the scheme's default
 * @param consistent false if the headers are malformed or contradict each other. Origins differ in which header they
 *     believe, so the address is then that of the request itself, and the headers go into the key unchanged
 */
public record PublicAddress(boolean secure, String hostHeader, String authority, boolean consistent) {
    private static final Set<String> FIELDS = Set.of(
            "forwarded",
            "x-forwarded-host",
            "x-forwarded-port",
            "x-forwarded-proto",
            "x-forwarded-protocol",
            "x-forwarded-scheme",
            "x-forwarded-ssl");

    public static PublicAddress of(Request request) {
        Fields fields = request.fields();
        if (!fields.has(FieldKind.FORWARDING)) {
            return direct(request, true);
        }
        Parser parser = new Parser();
        for (int i = 0; i < fields.size(); i++) {
            if (isSourceField(fields.name(i))) {
                parser.read(fields.name(i).lowerCase(), fields.value(i));
            }
        }
        return parser.toAddress(request);
    }

    static boolean isSourceField(FieldName name) {
        return name.kind() == FieldKind.FORWARDING && FIELDS.contains(name.lowerCase());
    }

    public String scheme() {
        return secure ? "https" : "http";
    }

    private static PublicAddress direct(Request request, boolean consistent) {
        return new PublicAddress(
                request.secure(), request.host(), Url.withoutDefaultPort(request.host(), request.secure()), consistent);
    }

    /** Collects the address from the headers. Each part is empty until a header gives it. */
    private static final class Parser {
        private String scheme = "";
        private String host = "";
        private String port = "";
        private boolean consistent = true;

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
            if (!consistent || !wellFormed) {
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
                        default -> consistent = false;
                    }
                }
            }
        }

        /** @param given one value, or one from each of several proxies */
        private String mergeAll(String known, String given) {
            String merged = known;
            for (String value : given.split(",", -1)) {
                merged = merge(merged, value.strip());
            }
            return merged;
        }

        private String merge(String known, String given) {
            consistent &= !given.isEmpty() && (known.isEmpty() || known.equalsIgnoreCase(given));
            return given.toLowerCase(Locale.ROOT);
        }
    }
}
