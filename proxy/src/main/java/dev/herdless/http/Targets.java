package dev.herdless.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.HexFormat;

/** Readings of a request's target. The target itself goes to the origin untouched. */
public final class Targets {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final ParseCache<Boolean> IS_SECRET = new ParseCache<>(Targets::isSecret);

    private Targets() {}

    /** The path in the one spelling that routes and purges match (RFC 3986 §6.2.2), with doubled slashes merged. */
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

    /** A person's text as a client would send it: spaces, controls and all outside ASCII as percent-encoded UTF-8. */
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

    /** The target as it may be logged or shown: parameters that sound like credentials lose their values. */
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
        return text.indexOf('%') < 0 ? text : respell(text, (c, wasEscaped) -> false);
    }

    /** In one spelling, however it was escaped: only {@code reserved} and what is not visible ASCII stay so. */
    public static String withFewestEscapes(String text, String reserved) {
        return respell(text, (c, wasEscaped) -> c <= ' ' || c >= 0x7f || reserved.indexOf(c) >= 0);
    }

    /** Unreserved characters are decoded, and all other escapes are in upper case (RFC 3986 §6.2.2). */
    public static String withNormalEscapes(String text) {
        return respell(
                text,
                (c, wasEscaped) -> c >= 0x7f || (wasEscaped && !Character.isLetterOrDigit(c) && "-._~".indexOf(c) < 0));
    }

    private interface Escaping {
        boolean escapes(int c, boolean wasEscaped);
    }

    private static String respell(String text, Escaping escaping) {
        StringBuilder normal = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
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

    /** Doubled slashes are merged too. */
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
