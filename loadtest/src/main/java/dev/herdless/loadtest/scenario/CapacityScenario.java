package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.tenths;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.capacity.Churn;
import dev.herdless.loadtest.capacity.Documents;
import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.origin.Corpus;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.Footprint;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * How many entries each cache holds for the memory that it really takes, and how long a bystander's hits take while new
 * entries replace old ones. A second bystander asks an idle HAProxy on the same core at the same time, which shows how
 * much of that is the machine's own noise.
 */
final class CapacityScenario extends FullCacheScenario {
    private record Part(String name, String title, Documents documents, String routes) {
        Part(String name, String title, Corpus corpus, int sizeBytes) {
            this(name, title, new Documents(corpus, sizeBytes), Documents.ROUTES);
        }
    }

    private record Result(
            Contender contender,
            long offered,
            double held,
            double residentBytes,
            Samples whileFilling,
            Samples whileFull,
            Samples noise) {
        double perMebibyte() {
            return held * MIB / residentBytes;
        }
    }

    private static final long MIB = 1 << 20;
    private static final int MAX_OVERHEAD_MEBIBYTES = 160;
    private static final int IDLE_CACHE_MEBIBYTES = 64;
    private static final int BYSTANDER_RATE = 200;
    private static final List<Part> ALL = List.of(
            new Part("3k", "3 KiB JSON", Documents.TYPICAL, Documents.ROUTES),
            new Part("no-routes", "3 KiB JSON, with no routes configured", Documents.TYPICAL, ""),
            new Part("random", "3 KiB of random bytes", Corpus.RANDOM, 3072),
            new Part("200b", "200 B JSON", Corpus.JSON, 200),
            new Part("30k", "30 KiB JSON", Corpus.JSON, 30 << 10),
            new Part("1m", "1 MiB JSON", Corpus.JSON, 1 << 20));

    static final List<String> PARTS = ALL.stream().map(Part::name).toList();

    CapacityScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var idle = start(Contender.HAPROXY, IDLE_CACHE_MEBIBYTES);
        for (var part : ALL) {
            if (options.wants(part.name())) {
                var results = new ArrayList<Result>();
                for (var contender : contenders()) {
                    report.progress(part.title() + ": " + contender);
                    results.add(measure(part, contender, idle));
                }
                tabulate(part, results);
            }
        }
    }

    private Result measure(Part part, Contender contender, ServerProcess idle)
            throws IOException, InterruptedException {
        int memory = options.memoryMebibytes();
        var server = contender.start(rig, sized(memory).yaml(part.routes()));
        var churn = new Churn(rig, server, part.documents());
        // The first hits of a JVM that has just started are slow, which is the subject of another scenario.
        fill(List.of(server, idle), 2000, "/bystander?" + LASTING);
        churn.run(1);

        var bystander = startBystander(server);
        churn.overfill();
        var whileFilling = stop(bystander);

        bystander = startBystander(server);
        var noise = startBystander(idle);
        churn.run((int) options.durationOr(5).toSeconds());
        var whileFull = stop(bystander);
        var noiseNanos = stop(noise);

        long residentBytes = Footprint.peakBytes(rig, server, memory);
        var result = new Result(
                contender, churn.offered(), churn.countHeld(), residentBytes, whileFilling, whileFull, noiseNanos);
        rig.stop(server);
        report.progress("  %,.0f entries in %s".formatted(result.held(), mebibytes(result.residentBytes())));
        if (contender.isHerdless()) {
            report.expect(
                    residentBytes <= (memory + MAX_OVERHEAD_MEBIBYTES) * MIB,
                    "a resident size within memory plus %d MiB for %s, not %s"
                            .formatted(MAX_OVERHEAD_MEBIBYTES, part.title(), mebibytes(result.residentBytes())));
        }
        return result;
    }

    private static LoadGenerator startBystander(ServerProcess server) {
        var request = LoadRequest.get("/bystander?" + LASTING);
        return LoadGenerator.start(Load.steady(List.of(server.port()), BYSTANDER_RATE, Duration.ofDays(1), n -> request)
                .connectionsPerPort(1));
    }

    private Samples stop(LoadGenerator bystander) {
        var results = bystander.stop();
        expectNoFailure("the bystander's load", results);
        return results.latencyNanos();
    }

    private void tabulate(Part part, List<Result> results) throws IOException {
        var table = report.table(
                "%s, which gzips %s to 1, in a cache of %,d MiB"
                        .formatted(part.title(), tenths(part.documents().gzipRatio()), options.memoryMebibytes()),
                "Cache",
                "Keys requested",
                "Entries held",
                "Peak resident",
                "Entries per MiB",
                "First row's lead",
                "Slowest hit while filling",
                "Once full: p99",
                "Slowest",
                "Machine's noise: slowest");
        var chart = report.chart("capacity-" + part.name(), part.title(), "entries per MiB resident; more is better");
        for (var result : results) {
            table.row(
                    result.contender(),
                    result.offered(),
                    result.held(),
                    mebibytes(result.residentBytes()),
                    result.perMebibyte() < 10 ? "%.2f".formatted(result.perMebibyte()) : result.perMebibyte(),
                    times(results.get(0).perMebibyte() / result.perMebibyte()),
                    millis(result.whileFilling().max()),
                    millis(result.whileFull().percentile(99)),
                    millis(result.whileFull().max()),
                    millis(result.noise().max()));
            chart.bar(result.contender().toString(), result.perMebibyte(), result.perMebibyte(), result.perMebibyte());
        }
        if (!results.isEmpty() && results.get(0).contender().isHerdless()) {
            results.stream()
                    .skip(1)
                    .max(Comparator.comparingDouble(Result::perMebibyte))
                    .ifPresent(best -> report.note("%s: %s the entries per MiB of the best peer, %s"
                            .formatted(
                                    part.title(),
                                    times(results.get(0).perMebibyte() / best.perMebibyte()),
                                    best.contender())));
        }
    }
}
