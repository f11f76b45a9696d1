package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.mebibytes;
import static dev.herdless.loadtest.report.NumberFormats.percent;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.capacity.Churn;
import dev.herdless.loadtest.capacity.Documents;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.Footprint;
import dev.herdless.loadtest.rig.ServerProcess;
import dev.herdless.loadtest.throughput.Round;
import dev.herdless.loadtest.throughput.RoundRunner;
import dev.herdless.loadtest.throughput.Traffic.Pick;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The share of a Zipf load that reaches the origin, when all caches have the same resident size.
 *
 * <p>Herdless runs first, with {@code --memory}, and its peak sets that size. Each peer is filled once to learn what it
 * takes beyond its cache, and is then started again with the cache that matches. Without Herdless, {@code --memory} is
 * the resident size itself.
 */
final class HitRatioScenario extends FullCacheScenario {
    private static final Documents DOCUMENTS = Documents.TYPICAL;
    private static final int TIMES_MEMORY = 12;

    /** A cache is measured once it has had this many requests for each key, or has been filled twice over. */
    private static final int WARM_UP_REQUESTS_PER_KEY = 5;

    private static final int MEASURED_REQUESTS = 100_000;

    private record Result(
            Contender contender, int cacheMebibytes, long residentBytes, long warmUp, double fetchShare) {}

    private final int keys;

    HitRatioScenario(Context context) {
        super(context);
        keys = DOCUMENTS.countIn(TIMES_MEMORY * options.memoryMebibytes());
    }

    @Override
    void run() throws IOException, InterruptedException {
        var results = new ArrayList<Result>();
        long residentBytes = (long) options.memoryMebibytes() << 20;
        for (var contender : contenders()) {
            report.progress(contender.toString());
            if (contender.isHerdless()) {
                var result = measure(contender, options.memoryMebibytes(), keys);
                residentBytes = result.residentBytes();
                results.add(result);
            } else {
                results.add(measurePeer(contender, residentBytes));
            }
        }
        tabulate(results);
    }

    /** The trial's cache is near the right size already, so it matters little how the overhead grows with the size. */
    private Result measurePeer(Contender peer, long residentBytes) throws IOException, InterruptedException {
        int trialMebibytes = (int) (residentBytes >> 20) * 3 / 4;
        var trial = start(peer, trialMebibytes);
        var churn = new Churn(rig, trial, DOCUMENTS);
        churn.overfill();
        double scale = (double) residentBytes / Footprint.peakBytes(rig, trial, trialMebibytes);
        double entries = churn.countHeld() * scale;
        rig.stop(trial);
        return measure(peer, (int) Math.ceil(trialMebibytes * scale), (long) (2 * entries));
    }

    private Result measure(Contender contender, int cacheMebibytes, long enoughFetches)
            throws IOException, InterruptedException {
        var server = start(contender, cacheMebibytes);
        var load = new ZipfLoad(server);
        while (load.requests < (long) WARM_UP_REQUESTS_PER_KEY * keys && load.fetches < enoughFetches) {
            load.runASecond();
        }
        long warmUp = load.requests;
        long warmUpFetches = load.fetches;
        while (load.requests < warmUp + MEASURED_REQUESTS) {
            load.runASecond();
        }
        double share = (double) (load.fetches - warmUpFetches) / (load.requests - warmUp);
        var result =
                new Result(contender, cacheMebibytes, Footprint.peakBytes(rig, server, cacheMebibytes), warmUp, share);
        load.runner.verifySample();
        rig.stop(server);
        report.progress("  " + percent(share) + " in " + mebibytes((double) result.residentBytes()));
        return result;
    }

    private void tabulate(List<Result> results) {
        var table = report.table(
                "Zipf's distribution with exponent 1 over %,d keys of 3 KiB JSON".formatted(keys),
                "Cache",
                "Its size",
                "Peak resident",
                "Requests to warm up",
                "Reached origin",
                "Against the first row");
        for (var result : results) {
            table.row(
                    result.contender(),
                    result.cacheMebibytes() + " MiB",
                    mebibytes((double) result.residentBytes()),
                    result.warmUp(),
                    percent(result.fetchShare()),
                    times(result.fetchShare() / results.get(0).fetchShare()));
        }
    }

    /** Counts the requests and the fetches of all rounds. */
    private final class ZipfLoad {
        final RoundRunner runner;
        long requests;
        long fetches;

        ZipfLoad(ServerProcess server) throws IOException {
            runner = new RoundRunner(
                    rig,
                    server,
                    DOCUMENTS.traffic("").keys(keys).pick(Pick.ZIPF).connections(Churn.CONNECTIONS));
        }

        void runASecond() throws IOException, InterruptedException {
            Round round = runner.run(1);
            if (round.counts().failed() > 0) {
                throw new IOException(round.counts().failed() + " requests failed");
            }
            requests += round.counts().completed();
            fetches += round.fetches();
        }
    }
}
