package dev.herdless.cli;

import dev.herdless.admin.AdminServer;
import dev.herdless.admin.Lifecycle;
import dev.herdless.config.AddressSyntax;
import dev.herdless.config.AdminSettings;
import dev.herdless.config.Inputs;
import dev.herdless.config.Settings;
import dev.herdless.config.Units;
import dev.herdless.config.ValueFiles;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.NodeLog;
import dev.herdless.runtime.RandomSource;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a {@link Node} and its admin API through their life cycle: start, reload, drain and stop. */
public final class Service implements Lifecycle, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);

    private static final int ADMIN_PORTS_TRIED = 20;
    private static final long DRAIN_CHECK_MILLIS = 20;

    private final Node node;
    private final Reloader reloader;
    private final AdminServer admin;
    private volatile boolean ready;

    private Service(Node node, Reloader reloader) {
        this.node = node;
        this.reloader = reloader;
        this.admin = openAdmin(reloader.settings().admin());
    }

    public static Service start(Inputs inputs) {
        return start(inputs, inputs.text());
    }

    /** @param yaml used in place of the file's content */
    public static Service start(Inputs inputs, String yaml) {
        return start(inputs, yaml, true);
    }

    /** @param ready if false, the node serves, but does not say that it is ready until {@link #becomeReady} */
    static Service start(Inputs inputs, String yaml, boolean ready) {
        ValueFiles files = new ValueFiles();
        Settings settings = inputs.read(yaml, files);
        Certificates.check(settings);
        NodeLog.apply(settings.log());
        Node node = startNode(settings);
        try {
            Service service = new Service(node, new Reloader(inputs, yaml, files, settings, node));
            service.ready = ready;
            Summary.log(settings, node, service.adminAddress());
            return service;
        } catch (RuntimeException failure) {
            node.close();
            throw failure;
        }
    }

    @Override
    public Settings settings() {
        return reloader.settings();
    }

    @Override
    public List<String> reloadMistakes() {
        return reloader.mistakes();
    }

    @Override
    public boolean isReady() {
        return ready;
    }

    @Override
    public Reloaded reload() {
        return reloader.reload();
    }

    public Node node() {
        return node;
    }

    public InetSocketAddress adminAddress() {
        return admin.address();
    }

    void becomeReady() {
        ready = true;
    }

    Reloader reloader() {
        return reloader;
    }

    /**
     * Reports not ready, stops listening, and waits for the requests and fetches in progress, all within
     * {@code drain_timeout}.
     *
     * @param unreadyDelay for how long new connections are still accepted
     * @param stopNow ends the waiting as soon as it is true
     */
    void drain(Duration unreadyDelay, BooleanSupplier stopNow) throws InterruptedException {
        ready = false;
        long startNanos = System.nanoTime();
        Duration timeout = settings().server().drainTimeout();
        LOG.info("Stopping. Requests in progress have {} to finish.", Units.format(timeout));
        waitUntil(
                stopNow,
                startNanos
                        + Collections.min(List.of(unreadyDelay, timeout.dividedBy(2)))
                                .toNanos());

        CompletableFuture<Void> closed = node.server().drain().toCompletableFuture();
        BooleanSupplier idle = () -> closed.isDone() && node.cache().stats().flights() == 0;
        waitUntil(() -> idle.getAsBoolean() || stopNow.getAsBoolean(), startNanos + timeout.toNanos());
        int unfinished = node.server().openConnections();
        if (unfinished > 0) {
            LOG.warn("Cutting off {} that did not finish", Subcommand.count(unfinished, "connection"));
        }
    }

    @Override
    public void close() {
        ready = false;
        admin.close();
        node.close();
    }

    private static void waitUntil(BooleanSupplier done, long deadlineNanos) throws InterruptedException {
        while (!done.getAsBoolean() && System.nanoTime() - deadlineNanos < 0) {
            Thread.sleep(DRAIN_CHECK_MILLIS);
        }
    }

    private static Node startNode(Settings settings) {
        try {
            return Node.start(settings, Clock.SYSTEM, RandomSource.RANDOM);
        } catch (IOException e) {
            throw new Failure("Herdless " + e.getMessage() + ". Choose another address with --listen or in the file.");
        } catch (IllegalArgumentException e) {
            throw Failure.ofUsage(String.valueOf(e.getMessage()));
        }
    }

    /** Nodes on one machine all have the same default port, so each takes the next one that is free. */
    private AdminServer openAdmin(AdminSettings settings) {
        InetSocketAddress first = settings.listen();
        int lastPort = first.getPort() + (settings.listenIsDefault() ? ADMIN_PORTS_TRIED - 1 : 0);
        for (int port = first.getPort(); ; port++) {
            try {
                AdminServer opened = node.openAdmin(new InetSocketAddress(first.getAddress(), port), this);
                if (port != first.getPort()) {
                    LOG.warn(
                            "Port {} is taken, so commands for this node need --admin {}",
                            first.getPort(),
                            AdminAddress.url(opened.address()));
                }
                return opened;
            } catch (IOException e) {
                if (port == lastPort) {
                    throw new Failure(
                            "Herdless cannot listen on " + AddressSyntax.format(first) + " for its admin API: "
                                    + String.valueOf(e.getMessage()).replaceFirst(".*: ", "")
                                    + ". Choose another address with --admin-listen or in the file.");
                }
            }
        }
    }
}
