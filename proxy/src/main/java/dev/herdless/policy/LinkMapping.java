package dev.herdless.policy;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.HeaderRules;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Url;
import dev.herdless.policy.key.PublicAddress;
import dev.herdless.policy.route.PathMapping;
import dev.herdless.policy.route.Route;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the origin's URLs in {@code Location}, {@code Content-Location}, {@code Link} and {@code Refresh} to those
 * that the client would use. A server that was sent its own name as {@code Host} is replaced by the client's address,
 * and a path is mapped back by the route's {@link PathMapping}. A relative path needs neither.
 */
public final class LinkMapping {
    private static final long FIELDS = Header.mask(Header.LOCATION, Header.CONTENT_LOCATION, Header.LINK);
    private static final String REFRESH = "refresh";
    private static final Set<String> ONLY_REFRESH = Set.of(REFRESH);
    private static final Pattern ABSOLUTE = Pattern.compile("^(?:(https?):)?//([^/?#]+)", Pattern.CASE_INSENSITIVE);

    /** A quoted string, which is skipped, or a link's target (RFC 8288 §3). */
    private static final Pattern LINK_PART = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"?|<([^<>]*+)>");

    /** What precedes the URL in a {@code Refresh}, such as {@code 5; url=}. The HTML standard defines it. */
    private static final Pattern REFRESH_START =
            Pattern.compile("[\\d.]++[;,\\s]++(?:url\\s*+=\\s*+)?+(?<quote>['\"]?+)", Pattern.CASE_INSENSITIVE);

    /** An application that is sent this header puts the prefix into its URLs itself. */
    private static final String FORWARDED_PREFIX = "X-Forwarded-Prefix";

    private final Route.OriginInfo origin;
    private final PathMapping paths;
    private final PublicAddress client;
    private final @Nullable String forwardedHost;

    private LinkMapping(Route route, Request request) {
        HeaderRules rules = route.rewriting().requestHeaders();
        boolean originMaps = rules.valueOf(FORWARDED_PREFIX) != null;
        this.forwardedHost = rules.valueOf("X-Forwarded-Host");
        this.origin = route.origin();
        this.paths = originMaps
                ? new PathMapping("", origin.basePath())
                : route.rewriting().paths();
        this.client = PublicAddress.of(request);
    }

    /** Modifies the response's fields. */
    public static void toClient(Route route, Request request, Fields response) {
        if (response.hasAny(FIELDS) || response.hasAnyOf(ONLY_REFRESH)) {
            LinkMapping mapping = new LinkMapping(route, request);
            response.replaceAll(Header.LOCATION, mapping::url);
            response.replaceAll(Header.CONTENT_LOCATION, mapping::url);
            response.replaceAll(Header.LINK, mapping::links);
            mapping.mapRefresh(response);
        }
    }

    private void mapRefresh(Fields response) {
        List<String> sent = response.lines(REFRESH);
        List<String> mapped = sent.stream().map(this::refresh).toList();
        if (!mapped.equals(sent)) {
            response.removeIf(name -> name.lowerCase().equals(REFRESH));
            mapped.forEach(line -> response.add("Refresh", line));
        }
    }

    private String refresh(String line) {
        Matcher start = REFRESH_START.matcher(line);
        if (!start.lookingAt()) {
            return line;
        }
        String rest = line.substring(start.end());
        String quote = start.group("quote");
        String url = quote.isEmpty() ? rest : Syntax.before(rest, quote.charAt(0));
        return start.group() + url(url) + rest.substring(url.length());
    }

    private String links(String line) {
        return LINK_PART
                .matcher(line)
                .replaceAll(part -> Matcher.quoteReplacement(
                        part.group(1) == null ? part.group() : "<" + url(part.group(1)) + ">"));
    }

    private String url(String url) {
        Matcher absolute = ABSOLUTE.matcher(url);
        if (!absolute.lookingAt()) {
            return url.startsWith("/") ? Objects.requireNonNullElse(paths.toClient(url), url) : url;
        }
        String target = paths.toClient(url.substring(absolute.end()));
        if (target == null) {
            return url;
        }
        String scheme = absolute.group(1);
        String authority = absolute.group(2);
        if (origin.servers().stream().anyMatch(server -> names(server, scheme, authority))) {
            return client.scheme() + "://" + client.authority() + target;
        }
        boolean namesClient = Url.withoutDefaultPort(authority, isSecure(scheme, client.secure()))
                .equalsIgnoreCase(client.authority());
        return namesClient || authority.equalsIgnoreCase(forwardedHost) ? absolute.group() + target : url;
    }

    private boolean names(Route.Server server, @Nullable String scheme, String authority) {
        boolean secure = isSecure(scheme, server.secure());
        String named = Url.withoutDefaultPort(authority, secure);
        // A redirect from http to https would loop if it were rewritten to the client's scheme.
        return !server.preserveHost()
                && (secure == server.secure() || secure == client.secure())
                && (named.equalsIgnoreCase(server.authority()) || named.equalsIgnoreCase(origin.host()));
    }

    private static boolean isSecure(@Nullable String scheme, boolean withoutScheme) {
        return scheme == null ? withoutScheme : scheme.equalsIgnoreCase("https");
    }
}
