package dev.herdless.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.config.Flag;
import dev.herdless.config.Inputs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Serves until it is stopped. --origin alone is enough.",
            "A flag overrides its variable (HERDLESS_CONFIG, HERDLESS_ORIGIN, ...), which overrides the file."
        })
final class RunCommand extends Subcommand {
    /** Gives load balancers time to see that the node is not ready, before it stops listening. */
    private static final Duration UNREADY_DELAY = Duration.ofSeconds(1);

    private final Map<Flag, String> flags = new EnumMap<>(Flag.class);

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            order = 0,
            description = "A YAML file, reloaded when it changes.")
    private @Nullable Path file;

    RunCommand(Terminal terminal) {
        super(terminal);
    }

    @Option(
            names = "--origin",
            paramLabel = "URL",
            order = 1,
            description = "The server to cache, such as http://localhost:3000.")
    void origin(String url) {
        flags.put(Flag.ORIGIN, url);
    }

    @Option(
            names = "--preserve-host",
            arity = "0..1",
            fallbackValue = "true",
            paramLabel = "BOOL",
            order = 10,
            description = "Sends the origin the client's Host. Default: true for http://, false for https://.")
    void preserveHost(String on) {
        flags.put(Flag.PRESERVE_HOST, on);
    }

    @Option(
            names = "--ttl",
            paramLabel = "TIME",
            order = 2,
            description = "The lifetime of responses that state none, and a cap on the rest, such as 30s.")
    void ttl(String time) {
        flags.put(Flag.TTL, time);
    }

    @Option(
            names = "--beta",
            paramLabel = "NUMBER",
            order = 3,
            description = "How early hot entries are refreshed. Default: 1.")
    void beta(String number) {
        flags.put(Flag.BETA, number);
    }

    @Option(names = "--listen", paramLabel = "ADDR", order = 4, description = "Default: 0.0.0.0:8080.")
    void listen(String address) {
        flags.put(Flag.LISTEN, address);
    }

    @Option(
            names = "--redis",
            paramLabel = "URL",
            order = 5,
            description = "Joins a fleet, such as redis://localhost:6379.")
    void redis(String url) {
        flags.put(Flag.REDIS, url);
    }

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            order = 6,
            description =
                    "Memory for cached entries. Default: most of the image's container, or else 20 to 40%% of the machine.")
    void memory(String size) {
        flags.put(Flag.MEMORY, size);
    }

    @Option(names = "--access-log", paramLabel = "WHERE", order = 7, description = "stdout or a file. Default: off.")
    void accessLog(String where) {
        flags.put(Flag.ACCESS_LOG, where);
    }

    @Option(
            names = "--trusted-proxies",
            paramLabel = "CIDRS",
            order = 8,
            description = "Proxies whose Forwarded and X-Forwarded-* headers are trusted.")
    void trustedProxies(String subnets) {
        flags.put(Flag.TRUSTED_PROXIES, subnets);
    }

    @Option(
            names = "--admin-listen",
            paramLabel = "ADDR",
            order = 9,
            description = "The address of the dashboard and admin API. Default: 127.0.0.1:9180.")
    void adminListen(String address) {
        flags.put(Flag.ADMIN_LISTEN, address);
    }

    @Option(names = "--log-format", paramLabel = "FORMAT", order = 11, description = "text or json. Default: text.")
    void logFormat(String format) {
        flags.put(Flag.LOG_FORMAT, format);
    }

    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            order = 12,
            description = "debug, info, warn or error. Default: info.")
    void logLevel(String level) {
        flags.put(Flag.LOG_LEVEL, level);
    }

    @Override
    void run() {
        Inputs inputs = inputs(file, flags);
        BlockingQueue<Signal> signals = Signal.intercept();
        Duration rehearsal = Duration.ofMillis(Long.getLong("herdless.rehearsalMillis", 0));
        try (Service service = Service.start(inputs, inputs.text(), rehearsal.isZero())) {
            // Halt, because a clean shutdown would wait for the loops that have failed.
            service.node().watchdog().whenFailed(() -> Runtime.getRuntime().halt(ExitCode.SOFTWARE));
            AdminAddress.save(service.adminAddress());
            if (!rehearsal.isZero()) {
                // A client needs the CPU more, and a signal must not wait.
                Rehearsal.run(rehearsal, () -> service.node().server().openConnections() > 0 || !signals.isEmpty());
                service.becomeReady();
            }
            Signal stop = serve(service, signals);
            service.drain(stop == Signal.TERM ? UNREADY_DELAY : Duration.ZERO, () -> signals.contains(Signal.INT));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** @return the signal that ended it */
    private static Signal serve(Service service, BlockingQueue<Signal> signals) throws InterruptedException {
        while (true) {
            Signal signal = signals.poll(FileWatch.INTERVAL.toMillis(), MILLISECONDS);
            if (signal == null) {
                service.reloader().reloadIfChanged();
            } else if (signal == Signal.HUP) {
                service.reloader().tryReload();
            } else {
                return signal;
            }
        }
    }
}
