package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A small node with a Redis, under mixed load for long enough to show a leak. */
final class SoakScenario extends Scenario {
    private static final int READINGS = 12;
    private static final double MAX_GROWTH = 1.1;

    SoakScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = rig.node(LimitsScenario.small().redis(rig.redis()).trackingMemory());
        warmUp(List.of(node));
        var length = options.durationOr(30 * 60);
        var clients = LoadGenerator.start(Load.steady(List.of(node.port()), 2000, length, SoakScenario::request));
        var purges = LoadGenerator.start(
                Load.steady(List.of(node.adminPort()), 10, length, n -> LimitsScenario.purge(node, "t" + n))
                        .check(response -> response.status() == 200));

        var table = report.table(
                "2,000 mixed requests/s and 10 purges/s, with 128 MiB of heap and memory: 48MiB",
                "Second",
                "Requests",
                "Errors",
                "Live memory",
                "Resident",
                "Open files");
        var live = List.of(new Samples(), new Samples(), new Samples());
        var resident = List.of(new Samples(), new Samples(), new Samples());
        long startNanos = System.nanoTime();
        for (int i = 0; i < READINGS; i++) {
            var due = length.multipliedBy(i + 1).dividedBy(READINGS);
            Thread.sleep(
                    Math.max(0, due.minusNanos(System.nanoTime() - startNanos).toMillis()));
            var elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
            double liveBytes = (double) node.liveBytes();
            double residentBytes = (double) node.process().residentBytes();
            live.get(3 * i / READINGS).add(liveBytes);
            resident.get(3 * i / READINGS).add(residentBytes);
            table.row(
                    elapsed.toSeconds(),
                    clients.counts().succeeded(),
                    clients.counts().failed(),
                    mebibytes(liveBytes),
                    mebibytes(residentBytes),
                    node.process().openFiles());
            report.progress(elapsed.toSeconds() + " s: " + mebibytes(liveBytes) + " live");
        }
        expectNoFailure("the soak", clients.result().join());
        expectNoFailure("the soak's purges", purges.result().join());
        expectFlat("Live memory", live);
        expectFlat("Resident size", resident);
    }

    /** The first third is left out, since the cache is still filling. */
    private void expectFlat(String measure, List<Samples> thirds) {
        double growth = thirds.get(2).median() / thirds.get(1).median();
        report.note(measure + " in the last third, against the middle third: " + times(growth));
        report.expect(growth <= MAX_GROWTH, "flat memory: at most " + times(MAX_GROWTH));
    }

    private static LoadRequest request(long n) {
        return switch ((int) (n % 20)) {
            case 0 -> LoadRequest.get("/new/" + n + "?size=16384&tag=t" + n / 200 + "&cache=max-age=60");
            case 1 ->
                LoadRequest.get("/variants?vary=X-Variant&cache=max-age=60").with("X-Variant", "v" + n);
            case 2 -> LoadRequest.get("/live/" + n + "?delay=20&cache=no-store").with("Connection", "close");
            case 3 -> LoadRequest.post("/orders/" + n, "{}");
            case 4 -> LoadRequest.get("/account?" + LASTING).with("Authorization", "Bearer " + n);
            default -> LoadRequest.get("/hot/" + n % 503 + "?delay=20&cache=max-age=5");
        };
    }
}
