package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.whole;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.TimedResponse;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A steady load on one key of a slow origin, across its refreshes. */
final class HotKeyScenario extends Scenario {
    static final int DELAY_MILLIS = 320;

    private static final Duration REHEARSAL = Duration.ofSeconds(4);
    private static final Duration IDLE_COMPILER = REHEARSAL.dividedBy(400);
    private static final long WAIT_NANOS = Duration.ofMillis(100).toNanos();

    /** One table: each contender under the same load. */
    record Trial(int perSecond, Duration lifetime, Duration length, Table table) {
        Load load(List<Integer> ports, Duration duration, LoadRequest request) {
            // At a high rate, a pause of a few milliseconds would otherwise open a thousand connections, whose cost
            // would then be measured.
            return Load.steady(ports, perSecond, duration, n -> request)
                    .connectionsPerPort(perSecond > 10_000 ? 128 : 1024);
        }
    }

    HotKeyScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var trials = Stream.of(2_500, 50_000)
                .filter(perSecond -> options.wants(perSecond.toString()))
                .map(perSecond -> trial("One node on one core", perSecond, 4, options.durationOr(21)))
                .toList();
        for (var contender : options.products()) {
            var servers = List.of(contender.start(rig, new ServerOptions().pinned()));
            warmUp(servers);
            for (var trial : trials) {
                measure(trial, contender, servers);
            }
            if (contender.isHerdless()) {
                report.note("Herdless's peak resident size: "
                        + mebibytes((double) servers.get(0).process().peakResidentBytes()));
            }
            rig.stopAll();
        }
    }

    Trial trial(String servers, int perSecond, int lifetimeSeconds, Duration length) {
        var table = report.table(
                "%s, %s requests/s on one key, %d ms origin, %d s lifetime, %d s"
                        .formatted(servers, whole(perSecond), DELAY_MILLIS, lifetimeSeconds, length.toSeconds()),
                "Cache",
                "Fetches",
                "Most at once",
                "Stale responses",
                "Kept waiting",
                "Errors",
                "Median",
                "p99",
                "p99.9",
                "Generator's lag, p99.9");
        return new Trial(perSecond, Duration.ofSeconds(lifetimeSeconds), length, table);
    }

    /** Adds the contender's row, and returns its fetches. Those that first fill the cache are left out. */
    long measure(Trial trial, Contender contender, List<ServerProcess> servers) throws InterruptedException {
        return measure(trial, contender, servers, contender.toString(), "/hot/");
    }

    /** @param folder the key's path prefix, for which another cache may have special settings */
    long measure(Trial trial, Contender contender, List<ServerProcess> servers, String label, String folder)
            throws InterruptedException {
        var ports = ServerProcess.ports(servers);
        var stale = new LongAdder();
        var waited = new LongAdder();
        Consumer<TimedResponse> counter = response -> {
            stale.add(isStale(response, trial.lifetime()) ? 1 : 0);
            waited.add(waitedForOrigin(response) ? 1 : 0);
        };
        if (contender.isHerdless()) {
            rehearse(trial, servers, counter);
            stale.reset();
            waited.reset();
        }
        var request = LoadRequest.get("%s%d?delay=%d&cache=max-age=%d"
                .formatted(
                        folder,
                        trial.perSecond(),
                        DELAY_MILLIS,
                        trial.lifetime().toSeconds()));
        expectNoFailure("the first fetch", LoadGenerator.run(Load.burst(ports, ports.size(), n -> request)));

        var fetches = rig.origin().watch(folder);
        var results = runWithProgress(
                label + ": " + whole(trial.perSecond()) + " requests/s on a hot key",
                trial.load(ports, trial.length(), request).listener(counter));
        var latency = results.latencyNanos();
        trial.table()
                .row(
                        label,
                        fetches.total(),
                        fetches.mostAtOnce(),
                        stale.sum(),
                        waited.sum(),
                        results.failed(),
                        millis(latency.median()),
                        millis(latency.percentile(99)),
                        millis(latency.percentile(99.9)),
                        millis(results.lagNanos().percentile(99.9)));
        if (contender.isHerdless()) {
            expectNoFailure("the load on a hot key", results);
            report.expect(fetches.mostAtOnce() <= 1, "one fetch at a time");
            report.expect(stale.sum() == 0, "no stale response");
            report.expect(waited.sum() == 0, "no client kept waiting");
        }
        return fetches.total();
    }

    /** Runs the same load until the JIT has compiled its code path, in the nodes and in the generator. */
    private void rehearse(Trial trial, List<ServerProcess> nodes, Consumer<TimedResponse> counter) {
        var request = LoadRequest.get("/rehearsal?delay=20&cache=max-age=1");
        long endNanos = System.nanoTime() + options.warmUpLimit.toNanos();
        Duration before;
        do {
            before = compilerCpu(nodes);
            LoadGenerator.run(
                    trial.load(ServerProcess.ports(nodes), REHEARSAL, request).listener(counter));
        } while (compilerCpu(nodes).minus(before).compareTo(IDLE_COMPILER) > 0 && endNanos - System.nanoTime() > 0);
    }

    /**
     * Whether the response's lifetime had ended before the request was due, by the origin's clock and not the cache's.
     */
    static boolean isStale(TimedResponse response, Duration lifetime) {
        return response.dueNanos() - response.madeNanos() > lifetime.toNanos();
    }

    /** Whether the origin produced the response well after the request was sent. A slow hit does not count. */
    static boolean waitedForOrigin(TimedResponse response) {
        return response.madeNanos() - response.sentNanos() > WAIT_NANOS;
    }
}
