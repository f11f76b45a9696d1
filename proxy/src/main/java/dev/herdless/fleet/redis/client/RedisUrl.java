package dev.herdless.fleet.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where Redis is and how to log in. Parsed by hand, as {@code java.net.URI} rejects lists of hosts and underscores.
 *
 * @param masterName the master's name in Sentinel; empty for other topologies
 * @param display the URL as it may be logged
 */
public record RedisUrl(
        Topology topology,
        boolean tls,
        List<Address> seeds,
        Login login,
        int database,
        String masterName,
        Map<String, String> options,
        String display) {

    public enum Topology {
        STANDALONE,
        SENTINEL,
        CLUSTER
    }

    public record Address(String host, int port) {
        @Override
        public String toString() {
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
        }
    }

    /** Either part may be empty. */
    public record Login(String user, String password) {
        @Override
        public String toString() {
            return user;
        }
    }

    /** The login runs to the last {@code @}, so that a password pasted without escapes still works. */
    private static final Pattern FORM = Pattern.compile(
            "redis(?<tls>s)?(?:-(?<kind>sentinel|cluster))?://(?:(?<login>.*)@)?"
                    + "(?<seeds>[^/?#]*)(?<path>[^?#]*)(?:\\?(?<query>[^#]*))?(?:#(?<master>.*))?",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern SEED =
            Pattern.compile("(?:\\[(?<v6>[0-9a-fA-F:.]+)]|(?<name>[\\w.-]+))(?::(?<port>\\d{1,5}))?");
    private static final List<String> FILES = List.of("ca", "cert", "key");
    private static final List<String> OPTIONS = List.of("ca", "cert", "key", "sentinel_user", "sentinel_password");

    /** @throws IllegalArgumentException whose message quotes nothing that may be part of a password */
    public static RedisUrl parse(String text) {
        Matcher url = FORM.matcher(text.strip());
        require(
                url.matches(),
                "a Redis URL starts with redis://, redis-sentinel:// or redis-cluster:// (rediss for TLS),"
                        + " as in redis://localhost:6379");
        require(
                !Objects.toString(url.group("login"), "").contains("sentinel_password="),
                "write an @ in sentinel_password as %40");
        Topology topology = Topology.valueOf(
                Objects.toString(url.group("kind"), "standalone").toUpperCase(Locale.ROOT));
        boolean tls = url.group("tls") != null;
        List<String> path = new ArrayList<>(split(url.group("path"), "/"));
        String masterName = decode(Objects.toString(url.group("master"), ""));
        if (topology == Topology.SENTINEL && masterName.isEmpty()) {
            require(!path.isEmpty(), "name the sentinels' master, as in redis-sentinel://a:26379,b:26379/mymaster");
            masterName = decode(path.remove(0));
        }
        return new RedisUrl(
                topology,
                tls,
                seeds(url.group("seeds"), topology),
                login(Objects.toString(url.group("login"), "")),
                database(path, topology),
                masterName,
                options(Objects.toString(url.group("query"), ""), tls),
                display(url));
    }

    Login sentinelLogin() {
        return new Login(options.getOrDefault("sentinel_user", ""), options.getOrDefault("sentinel_password", ""));
    }

    @Nullable
    Path file(String option) {
        String name = options.get(option);
        return name == null ? null : Path.of(name);
    }

    public void requireFiles() {
        for (String option : FILES) {
            Path file = file(option);
            require(file == null || Files.isReadable(file), "cannot read the Redis URL's " + option + " file " + file);
        }
    }

    @Override
    public String toString() {
        return display;
    }

    private static List<Address> seeds(String text, Topology topology) {
        List<String> seeds = split(text, ",");
        require(!seeds.isEmpty(), "the Redis URL names no host, as redis://localhost:6379 does");
        require(
                seeds.size() == 1 || topology != Topology.STANDALONE,
                "several hosts need redis-sentinel:// or redis-cluster://");
        return seeds.stream()
                .map(seed -> address(seed, topology == Topology.SENTINEL ? 26379 : 6379))
                .toList();
    }

    private static Address address(String text, int defaultPort) {
        Matcher seed = SEED.matcher(text);
        require(seed.matches(), "a Redis host is written host, host:port or [IPv6]:port");
        int port = seed.group("port") == null ? defaultPort : Integer.parseInt(seed.group("port"));
        require(port >= 1 && port <= 65_535, "a Redis port is between 1 and 65535");
        return new Address(Objects.toString(seed.group("v6"), seed.group("name")), port);
    }

    /** With no colon it is a password, as redis-cli reads it. */
    private static Login login(String text) {
        int colon = text.indexOf(':');
        return new Login(decode(text.substring(0, Math.max(colon, 0))), decode(text.substring(colon + 1)));
    }

    private static int database(List<String> path, Topology topology) {
        String number = path.isEmpty() ? "0" : String.join("/", path);
        require(number.matches("\\d{1,9}"), "the Redis URL's path is a database number, as in redis://localhost/2");
        int database = Integer.parseInt(number);
        require(database == 0 || topology != Topology.CLUSTER, "Redis Cluster has only database 0");
        return database;
    }

    private static Map<String, String> options(String query, boolean tls) {
        Map<String, String> options = new HashMap<>();
        for (String pair : split(query, "&")) {
            String[] parts = pair.split("=", 2);
            require(
                    parts.length == 2 && OPTIONS.contains(parts[0]),
                    "a Redis URL's options are written name=value, and are " + String.join(", ", OPTIONS));
            require(tls || !FILES.contains(parts[0]), parts[0] + " needs TLS: start the URL with rediss");
            options.put(parts[0], decode(parts[1]));
        }
        require(options.containsKey("cert") == options.containsKey("key"), "cert and key are needed together");
        return Map.copyOf(options);
    }

    private static String display(Matcher url) {
        String rest = url.group().substring(url.start("seeds")).replaceAll("(sentinel_password=)[^&#]*", "$1***");
        String login = url.group("login");
        return login == null
                ? url.group().substring(0, url.start("seeds")) + rest
                : url.group().substring(0, url.start("login") + login.indexOf(':') + 1) + "***@" + rest;
    }

    private static List<String> split(String text, String separator) {
        return Arrays.stream(text.split(separator))
                .map(String::strip)
                .filter(part -> !part.isEmpty())
                .toList();
    }

    /** Unlike in a form, a plus stays a plus. A percent sign that starts no escape is kept too. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
