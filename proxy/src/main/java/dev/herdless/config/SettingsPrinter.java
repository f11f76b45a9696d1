package dev.herdless.config;

import dev.herdless.fleet.redis.RedisSettings;
import dev.herdless.http.Targets;
import dev.herdless.origin.OriginSettings;
import dev.herdless.origin.RateLimit;
import dev.herdless.policy.route.Route;
import dev.herdless.policy.route.VerifierSettings;
import dev.herdless.server.ServerSettings;
import dev.herdless.server.connection.Subnet;
import dev.herdless.trace.TracingSettings;
import dev.herdless.warm.WarmJob;
import io.netty.util.NetUtil;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes settings back as maps and lists, under the keys of the file. Reading the result gives the same settings,
 * except for secrets, which are hidden.
 */
final class SettingsPrinter {
    private static final String HIDDEN = "REDACTED";

    private final Map<String, Object> entries = new LinkedHashMap<>();

    private SettingsPrinter() {}

    static Map<String, Object> of(Settings settings) {
        ServerSettings server = settings.server();
        List<Route> routes = settings.routes().all();
        Route fallback = routes.get(routes.size() - 1);
        SettingsPrinter origins = new SettingsPrinter();
        Boolean preserveHost = null;
        for (OriginSettings origin : settings.origins()) {
            if (origin.name().contains("://")) {
                preserveHost = origin.preserveHost();
            } else {
                origins.with(origin.name(), origin(origin));
            }
        }
        SettingsPrinter verifiers = new SettingsPrinter();
        settings.verifiers().forEach(verifier -> verifiers.with(verifier.name(), verifier(verifier)));
        return new SettingsPrinter()
                .with("listen", AddressSyntax.format(server.listen()))
                .with("memory", Units.formatSize(settings.memoryBytes()))
                .with("access_log", settings.accessLog())
                .with("log_format", Scalars.word(settings.log().format()))
                .with("log_level", Scalars.word(settings.log().level()))
                .with("tracing", tracing(settings.tracing()))
                .with("trusted_proxies", subnets(server.trustedProxies()))
                .with("purge_from", subnets(server.purgeFrom()))
                .with("drain_timeout", server.drainTimeout())
                .with("tls", tls(server.tls()))
                .with("admin", admin(settings.admin()))
                .with("redis", redis(settings.redis()))
                .with("preserve_host", preserveHost)
                .with("origins", origins)
                .with("verifiers", verifiers)
                .with("defaults", route(new SettingsPrinter(), fallback))
                .with(
                        "routes",
                        routes.subList(0, routes.size() - 1).stream()
                                .map(route -> listedRoute(route, fallback).entries)
                                .toList())
                .with(
                        "warm",
                        settings.warm().stream().map(job -> warm(job).entries).toList())
                .entries;
    }

    static Map<String, String> hidden(Collection<String> names) {
        Map<String, String> values = new LinkedHashMap<>();
        names.forEach(name -> values.put(name, HIDDEN));
        return values;
    }

    private static List<String> subnets(List<Subnet> subnets) {
        return subnets.stream()
                .map(subnet -> NetUtil.toAddressString(subnet.address()) + "/" + subnet.prefixBits())
                .toList();
    }

    private static @Nullable SettingsPrinter tls(ServerSettings.@Nullable Tls tls) {
        return tls == null
                ? null
                : new SettingsPrinter()
                        .with("listen", AddressSyntax.format(tls.listen()))
                        .with("certificate", tls.certificate())
                        .with("key", tls.key());
    }

    private static @Nullable SettingsPrinter tracing(@Nullable TracingSettings tracing) {
        return tracing == null
                ? null
                : new SettingsPrinter()
                        .with("endpoint", tracing.endpoint().toString())
                        .with("sample", Scalars.formatPercent(tracing.sample()))
                        .with("resample", tracing.resample())
                        .with("headers", hidden(tracing.headers().keySet()))
                        .with("service_name", tracing.serviceName())
                        .with("attributes", tracing.attributes());
    }

    private static SettingsPrinter admin(AdminSettings admin) {
        return new SettingsPrinter()
                .with("listen", AddressSyntax.format(admin.listen()))
                .with("token", admin.token().isEmpty() ? "" : HIDDEN);
    }

    private static @Nullable SettingsPrinter redis(@Nullable RedisSettings redis) {
        return redis == null
                ? null
                : new SettingsPrinter()
                        .with("url", redis.displayUrl())
                        .with("prefix", redis.prefix())
                        .with("timeout", redis.timeout())
                        .with("lease", redis.lease());
    }

    private static SettingsPrinter origin(OriginSettings origin) {
        OriginSettings.HealthCheck check = origin.healthCheck();
        RateLimit rate = origin.rateLimit();
        Map<String, String> headers = hidden(origin.requestHeaders().set().keySet());
        if (origin.host() != null) {
            headers.put("Host", origin.host());
        }
        return new SettingsPrinter()
                .with("servers", origin.servers().stream().map(String::valueOf).toList())
                .with("connect_timeout", origin.connectTimeout())
                .with("timeout", origin.timeout())
                .with("max_concurrency", origin.maxConcurrency())
                .with("rate_limit", rate == null ? null : Units.format(rate))
                .with("preserve_host", origin.host() == null ? origin.preserveHost() : null)
                .with("headers", headers)
                .with(
                        "request_headers",
                        new SettingsPrinter()
                                .with("remove", origin.requestHeaders().remove().patterns()))
                .with(
                        "response_headers",
                        new SettingsPrinter()
                                .with("set", origin.responseHeaders().set())
                                .with(
                                        "remove",
                                        origin.responseHeaders().remove().patterns()))
                .with(
                        "health_check",
                        check == null
                                ? null
                                : new SettingsPrinter()
                                        .with("path", Targets.redact(check.path()))
                                        .with("every", check.every()))
                .with("ca", origin.ca());
    }

    private static SettingsPrinter verifier(VerifierSettings verifier) {
        if (verifier instanceof VerifierSettings.Check check) {
            return new SettingsPrinter()
                    .with(
                            "check",
                            new SettingsPrinter()
                                    .with("path", Targets.redact(check.path()))
                                    .with("origin", check.origin())
                                    .with("ttl", check.ttl()));
        }
        VerifierSettings.Jwt jwt = (VerifierSettings.Jwt) verifier;
        SettingsPrinter keys = new SettingsPrinter();
        if (jwt.keys() instanceof VerifierSettings.Keys.AtUrl at) {
            keys.with("keys", Targets.redact(at.url().toString()));
        } else if (jwt.keys() instanceof VerifierSettings.Keys.InFile in) {
            keys.with("keys", in.file());
        } else {
            keys.with("secret", HIDDEN);
        }
        return new SettingsPrinter()
                .with(
                        "jwt",
                        keys.with("issuer", jwt.issuer())
                                .with(
                                        "audience",
                                        jwt.audiences().size() == 1
                                                ? jwt.audiences().get(0)
                                                : jwt.audiences())
                                .with("cookie", jwt.cookie()));
    }

    private static SettingsPrinter listedRoute(Route route, Route fallback) {
        String prefix = route.rewriting().paths().prefix();
        SettingsPrinter printer = route(
                new SettingsPrinter()
                        .with("path", route.path().text())
                        .with("name", route.name())
                        .with("host", route.host())
                        .with(
                                "methods",
                                route.conditions().methods().isEmpty()
                                        ? null
                                        : route.conditions().methods())
                        .with(
                                "query",
                                route.conditions().query().isEmpty()
                                        ? null
                                        : route.conditions().query())
                        .with("strip_prefix", prefix.isEmpty() ? null : prefix),
                route);
        cancelInherited(printer.entries, route(new SettingsPrinter(), fallback).entries, "");
        return printer;
    }

    /**
     * Writes an unset value as empty text, or as null in a map whose keys the user chose. If it were left out, the route
     * would inherit the one in {@code defaults}.
     */
    @SuppressWarnings("unchecked") // Every nested map was made by this class.
    private static void cancelInherited(Map<String, Object> own, Map<String, Object> defaults, @Nullable String unset) {
        defaults.forEach((key, inherited) -> {
            if (own.get(key) instanceof Map<?, ?> nested) {
                cancelInherited(
                        (Map<String, Object>) nested,
                        (Map<String, Object>) inherited,
                        RouteSetting.SECTIONS.contains(key) ? "" : null);
            } else if (own.keySet().stream().noneMatch(key::equalsIgnoreCase)) {
                own.put(key, unset);
            }
        });
    }

    private static SettingsPrinter route(SettingsPrinter printer, Route route) {
        Map<String, SettingsPrinter> nested = new LinkedHashMap<>();
        RouteSetting.SECTIONS.forEach(name -> nested.put(name, new SettingsPrinter()));
        for (RouteSetting<?> setting : RouteSettings.all()) {
            nested.getOrDefault(setting.section(), printer).with(setting.name(), setting.printedFor(route));
        }
        nested.forEach(printer::with);
        return printer;
    }

    private static SettingsPrinter warm(WarmJob job) {

        return new SettingsPrinter()
                .with("url", Targets.redact(job.url()))
                .with("cron", job.cron())
                .with("zone", job.cron() == null ? null : job.zone())
                .with("every", job.every())
                .with("headers", hidden(job.headers().keySet()))
                .with("pin", job.pin());
    }

    /** A null is left out. */
    private SettingsPrinter with(String key, @Nullable Object value) {
        if (value != null) {
            entries.put(key, plain(value));
        }
        return this;
    }

    private static Object plain(Object value) {
        if (value instanceof SettingsPrinter section) {
            return section.entries;
        }
        if (value instanceof Duration duration) {
            return Units.format(duration);
        }
        // Copied, because YAML would print one list that appears in two places as an alias.
        if (value instanceof List<?> list) {
            return new ArrayList<>(list);
        }
        if (value instanceof Map<?, ?> map) {
            return new LinkedHashMap<>(map);
        }
        return value instanceof Path || value instanceof ZoneId ? value.toString() : value;
    }
}
