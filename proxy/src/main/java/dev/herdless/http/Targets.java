package dev.herdless.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.HexFormat;

/** Normalises, decodes and redacts request targets. The target that is sent to the origin is never changed. */
public final class Targets {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final ParseCache<Boolean> IS_SECRET = new ParseCache<>(Targets::isSecret);

    private Targets() {}

    /** The normalised path that routes and purges match against (RFC 3986 §6.2.2), with repeated slashes merged. */
    public static String normalPath(String target) {
        int end = 0;
        boolean normal = true;
        for (char before = 0; end < target.length(); end++) {
            char c = target.charAt(end);
            if (c == '?') {
                break;
            }
            normal &= c != '%' && c < 0x7f && (before != '/' || (c != '/' && c != '.'));
            before = c;
        }
        String path = target.substring(0, end);
        return normal || !path.startsWith("/") ? path : withoutDotSegments(withNormalEscapes(path));
    }

    /** Escapes typed text as a client would: spaces, control characters and non-ASCII become percent-encoded UTF-8. */
    public static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (byte b : text.getBytes(UTF_8)) {
            if (b > ' ' && b < 0x7f) {
                escaped.append((char) b);
            } else {
                HEX.toHexDigits(escaped.append('%'), b);
            }
        }
        return escaped.toString();
    }

    /** The target for logs and displays, with the values of parameters that look like credentials replaced. */
    public static String redact(String target) {
        if (target.indexOf('=') < 0) {
            return target;
        }
        StringBuilder shown = null;
        int copied = 0;
        for (int at = 0, name = -1; at < target.length(); at++) {
            char c = target.charAt(at);
            if (c == '?' || c == '&' || c == ';') {
                name = at + 1;
            } else if (c == '=') {
                if (name > copied && IS_SECRET.get(target.substring(name, at))) {
                    shown = shown == null ? new StringBuilder() : shown;
                    shown.append(target, copied, at).append("=REDACTED");
                    int end = target.indexOf('&', at);
                    copied = end < 0 ? target.length() : end;
                }
                name = -1;
            }
        }
        return shown == null
                ? target
                : shown.append(target, copied, target.length()).toString();
    }

    private static boolean isSecret(String parameter) {
        String name = decode(parameter);
        return CallerNames.mayIdentifyCaller(name) || CallerNames.isSecret(name) || name.equalsIgnoreCase("code");
    }

    /** With every escape replaced by its byte, one character per byte. A stray {@code %} stays. */
    public static String decode(String text) {
        return text.indexOf('%') < 0 ? text : reescape(text, (c, wasEscaped) -> false);
    }

    /** A canonical form in which only {@code %}, the delimiter and what is not visible ASCII are escaped. */
    public static String withFewestEscapes(String text, char delimiter) {
        return reescape(text, (c, wasEscaped) -> c <= ' ' || c >= 0x7f || c == '%' || c == delimiter);
    }

    /** Unreserved characters are decoded, and all other escapes are in upper case (RFC 3986 §6.2.2). */
    public static String withNormalEscapes(String text) {
        return reescape(
                text,
                (c, wasEscaped) -> c >= 0x7f || (wasEscaped && !Character.isLetterOrDigit(c) && "-._~".indexOf(c) < 0));
    }

    private interface Escaping {
        boolean escapes(int c, boolean wasEscaped);
    }

    private static String reescape(String text, Escaping escaping) {
        int plain = 0;
        while (plain < text.length() && text.charAt(plain) != '%' && !escaping.escapes(text.charAt(plain), false)) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        StringBuilder normal = new StringBuilder(text.length()).append(text, 0, plain);
        for (int i = plain; i < text.length(); i++) {
            int c = text.charAt(i);
            boolean escaped = c == '%'
                    && i + 2 < text.length()
                    && HexFormat.isHexDigit(text.charAt(i + 1))
                    && HexFormat.isHexDigit(text.charAt(i + 2));
            if (escaped) {
                c = HexFormat.fromHexDigits(text, i + 1, i + 3);
                i += 2;
            }
            if (escaping.escapes(c, escaped)) {
                HEX.toHexDigits(normal.append('%'), (byte) c);
            } else {
                normal.append((char) c);
            }
        }
        return normal.toString();
    }

    /** Resolves {@code .} and {@code ..} segments, and merges repeated slashes. */
    public static String withoutDotSegments(String path) {
        ArrayDeque<String> kept = new ArrayDeque<>();
        boolean endsInSlash = false;
        for (String segment : path.split("/", -1)) {
            endsInSlash = segment.isEmpty() || segment.equals(".") || segment.equals("..");
            if (segment.equals("..")) {
                kept.pollLast();
            } else if (!endsInSlash) {
                kept.add(segment);
            }
        }
        return "/" + String.join("/", kept) + (endsInSlash && !kept.isEmpty() ? "/" : "");
    }
}
