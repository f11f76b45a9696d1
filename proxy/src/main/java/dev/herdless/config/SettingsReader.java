package dev.herdless.config;

import dev.herdless.budget.MemoryLimits;
import dev.herdless.fleet.redis.RedisSettings;
import dev.herdless.policy.route.Routes;
import dev.herdless.runtime.LogSettings;
import dev.herdless.server.ServerSettings;
import dev.herdless.trace.TracingSettings;
import dev.herdless.warm.WarmJob;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the top level of the file and its small sections, and calls the other readers for the rest. */
final class SettingsReader {
    private static final String ANY_HOST = "0.0.0.0";
    private static final Pattern UNEXPANDED = Pattern.compile("\\$([A-Z][A-Z\\d_]*|[a-z_]+|\\{.*}|\\(\\w+\\))|%\\w+%");
    /**
     * Read once: under some collectors the heap's maximum drifts, and a reload would take that for a change of {@code memory}.
     */
    private static final MemorySetting MEMORY = new MemorySetting(MemoryLimits.ofThisProcess());

    private SettingsReader() {}

    static Settings read(ConfigDocument document) {
        Section root = document.root();
        ServerSettings server = server(root);
        Section adminSection = root.section("admin");
        AdminSettings admin = admin(adminSection);
        if (!admin.listenIsDefault() && isTaken(admin.listen(), server)) {
            adminSection.reject("listen", "is the proxy's own port; give the admin API another");
        }

        long memoryBytes = root.get("memory", MEMORY::parse, MEMORY.defaultBytes());
        String accessLog = accessLog(root);
        LogSettings log = new LogSettings(
                root.get("log_format", Scalars.choice(LogSettings.Format.class), LogSettings.DEFAULT.format()),
                root.get("log_level", Scalars.choice(LogSettings.Level.class), LogSettings.DEFAULT.level()));
        Section tracingSection = root.sectionOrOff("tracing");
        OtelVariables otel = new OtelVariables(document, tracingSection.isWritten());
        TracingSettings tracing = TracingReader.read(tracingSection, otel);
        Section defaults = root.section("defaults");
        RedisSettings redis = redis(root.sectionOrOff("redis"));
        OriginReader origins = new OriginReader(
                root.section("origins"), server.listen(), root.optional("preserve_host", Scalars::bool));
        VerifierReader verifiers = new VerifierReader(root.section("verifiers"), origins);
        Routes routes = new RouteListReader(root, defaults, origins, verifiers).read();
        List<WarmJob> warm = WarmReader.read(root.sections("warm", null), routes);

        document.reportUnknownKeys();
        document.throwIfInvalid();
        return new Settings(
                server,
                admin,
                memoryBytes,
                accessLog,
                log,
                tracing,
                otel.warning(),
                redis,
                origins.all(),
                verifiers.all(),
                routes,
                warm);
    }

    static AdminSettings admin(Section admin) {
        InetSocketAddress listen = admin.optional("listen", text -> AddressSyntax.listen(text, AddressSyntax.LOOPBACK));
        return new AdminSettings(
                Objects.requireNonNullElse(listen, AdminSettings.DEFAULT_LISTEN),
                admin.get("token", SettingsReader::token, ""),
                listen == null);
    }

    private static String token(String text) {
        if (!text.matches("\\p{Graph}+")) {
            throw new IllegalArgumentException("a token has only ASCII letters, digits and punctuation, and no spaces");
        }
        if (UNEXPANDED.matcher(text).matches()) {
            throw new IllegalArgumentException(
                    "is the name of a variable that was not expanded, which anyone could guess; only the file takes ${NAME}");
        }
        return text;
    }

    private static ServerSettings server(Section root) {
        InetSocketAddress listen = listen(root, 8080);
        return new ServerSettings(
                listen,
                tls(root.sectionOrOff("tls"), listen),
                root.list("trusted_proxies", AddressSyntax::subnet),
                root.list("purge_from", AddressSyntax::subnet),
                root.get("drain_timeout", Units::duration, Duration.ofSeconds(25)));
    }

    private static InetSocketAddress listen(Section section, int defaultPort) {
        return section.get(
                "listen", text -> AddressSyntax.listen(text, ANY_HOST), new InetSocketAddress(ANY_HOST, defaultPort));
    }

    private static ServerSettings.@Nullable Tls tls(Section tls, InetSocketAddress plain) {
        InetSocketAddress listen = listen(tls, 8443);
        Path certificate = tls.file("certificate", LocalFiles::certificates);
        Path key = tls.file("key", LocalFiles::privateKey);
        if (tls.isWritten()) {
            tls.requireKey("certificate", "cert.pem");
            tls.requireKey("key", "key.pem");
            if (AddressSyntax.collide(listen, plain)) {
                tls.reject("listen", "is also the port for plain HTTP; give one of them another");
            }
        }
        return certificate == null || key == null ? null : new ServerSettings.Tls(listen, certificate, key);
    }

    private static boolean isTaken(InetSocketAddress address, ServerSettings server) {
        ServerSettings.Tls tls = server.tls();
        return AddressSyntax.collide(address, server.listen())
                || (tls != null && AddressSyntax.collide(address, tls.listen()));
    }

    private static String accessLog(Section root) {
        String text = root.get("access_log", String::valueOf, "off");
        if (Scalars.isOff(text) || text.equalsIgnoreCase("none")) {
            return "off";
        }
        if (Scalars.isOn(text) || text.equalsIgnoreCase("stdout") || text.equals("-") || text.equals("/dev/stdout")) {
            return "stdout";
        }
        if (!text.matches("(?s).*([/\\\\].*|\\.\\w+)")) {
            root.reject("access_log", "is not off, stdout or a file such as access.log or ./" + text);
        }
        return Objects.toString(root.file("access_log", LocalFiles::appendable), "off");
    }

    private static @Nullable RedisSettings redis(Section redis) {
        if (redis.isWritten() && !redis.mentions("url")) {
            redis.requireKey("url", "redis://localhost:6379");
        }
        String url = redis.get("url", SettingsReader::redisUrl, "");
        RedisSettings settings = new RedisSettings(
                url,
                redis.get("prefix", SettingsReader::redisPrefix, "herdless"),
                redis.get("timeout", Units::positiveDuration, Duration.ofMillis(100)),
                redis.get("lease", Units::positiveDuration, Duration.ofSeconds(2)));
        return url.isEmpty() ? null : settings;
    }

    /** Empty for no Redis. */
    private static String redisUrl(String text) {
        if (Scalars.isOff(text)) {
            return "";
        }
        RedisSettings.check(text);
        return text;
    }

    /** Braces are not allowed, because Redis Cluster would take them for a hash tag. */
    private static String redisPrefix(String text) {
        if (!text.matches("[\\w.:/-]{1,100}")) {
            throw Scalars.invalid(text, "is not a prefix of up to 100 letters, digits and _ . : / -");
        }
        return text;
    }
}
