package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.loadtest.crowd.Client;
import dev.herdless.loadtest.crowd.Crowd;
import dev.herdless.loadtest.crowd.CrowdResult;
import dev.herdless.loadtest.crowd.Ending;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.origin.FetchCounter;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * 200 clients on a cold key whose chunked body takes 12 s, beside the peers. Halfway through come three more: a GET,
 * a HEAD and a range.
 *
 * <p>The caches take turns, and their rounds overlap on different keys. The origin sends a part of each body every
 * second, so each round starts at its own offset within the second, when no other round has bytes to deliver.
 */
final class SlowBodyScenario extends Scenario {
    private static final int CLIENTS = 200;
    private static final int WARM_UP_ROUNDS = 12;
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration SPREAD = Duration.ofSeconds(12);
    private static final Duration LIMIT = SPREAD.multipliedBy(3);

    private record Setup(Contender contender, List<ServerProcess> servers, List<Round> rounds) {
        String name() {
            return contender + (servers.size() == 1 ? ", one node" : ", three nodes");
        }

        LoadRequest request(String key, Duration delay, Duration spread) {
            return LoadRequest.get("/slow/%s/%d/%s?size=65536&framing=chunked&delay=%d&spread=%d&%s"
                    .formatted(contender, servers.size(), key, delay.toMillis(), spread.toMillis(), LASTING));
        }

        Crowd send(int count, LoadRequest request) {
            return Crowd.atOnce(count, n -> new Client(servers.get(n % servers.size()), request));
        }
    }

    /** One key. The crowds are the 200 clients, and then each of the late ones. */
    private record Round(Setup setup, LoadRequest request, FetchCounter fetches, List<Crowd> crowds) {
        void begin() {
            crowds.add(setup.send(CLIENTS, request));
        }

        void joinLate() {
            crowds.add(setup.send(1, request));
            crowds.add(setup.send(1, new LoadRequest("HEAD", request.target(), Map.of(), "")));
            crowds.add(setup.send(1, request.with("Range", "bytes=0-99")));
        }

        List<CrowdResult> await() {
            return crowds.stream().map(crowd -> crowd.await(LIMIT)).toList();
        }
    }

    private record Step(Duration at, Runnable action) {}

    SlowBodyScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var table = report.table(
                "200 clients on a cold chunked body of 12 s, in " + options.rounds + " rounds",
                "Cache",
                "Fetches",
                "First byte after the origin's: median",
                "Worst",
                "Wait of a GET halfway",
                "Of a HEAD",
                "Of a range",
                "Errors");
        if (options.wants("one-node")) {
            measure(table, 1);
        }
        if (options.wants("three-nodes")) {
            measure(table, 3);
        }
    }

    private void measure(Table table, int nodes) throws IOException, InterruptedException {
        var setups = new ArrayList<Setup>();
        for (var contender : options.products()) {
            setups.add(start(contender, nodes));
        }
        report.progress("measuring");
        long startNanos = System.nanoTime();
        for (var step : plan(setups)) {
            NANOSECONDS.sleep(startNanos + step.at().toNanos() - System.nanoTime());
            step.action().run();
        }
        setups.forEach(setup -> addRow(table, setup));
        rig.stopAll();
    }

    private Setup start(Contender contender, int nodes) throws IOException, InterruptedException {
        // Otherwise HAProxy lets the kernel hold each part for 200 ms, in case more follows.
        var each = new ServerOptions().haproxyLines("  option http-no-delay");
        var setup = new Setup(contender, startNodes(contender, nodes, each), new ArrayList<>());
        warmUp(setup.servers());
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            var request = setup.request("warm-" + round, Duration.ofMillis(50), Duration.ofMillis(240));
            setup.send(CLIENTS, request).await(LIMIT);
        }
        return setup;
    }

    private List<Step> plan(List<Setup> setups) {
        var steps = new ArrayList<Step>();
        int turns = options.rounds * setups.size();
        for (int turn = 0; turn < turns; turn++) {
            var setup = setups.get(turn % setups.size());
            var request = setup.request("round-" + turn, SECOND, SPREAD);
            var round = new Round(setup, request, rig.origin().watch(request.target()), new ArrayList<>());
            setup.rounds().add(round);
            var begin = SECOND.plus(SECOND.dividedBy(turns)).multipliedBy(turn);
            steps.add(new Step(begin, round::begin));
            steps.add(new Step(begin.plus(SECOND).plus(SPREAD.dividedBy(2)), round::joinLate));
        }
        steps.sort(Comparator.comparing(Step::at));
        return steps;
    }

    private void addRow(Table table, Setup setup) {
        var results = setup.rounds().stream().map(Round::await).toList();
        var fetches = samples(setup.rounds(), round -> (double) round.fetches().total());
        double worst =
                samples(results, round -> round.get(0).nanosAfterOrigin(100)).max();
        var unserved = results.stream()
                .flatMap(List::stream)
                .filter(crowd -> crowd.count(Ending.SERVED) < crowd.total())
                .toList();
        table.row(
                setup.name(),
                fetches.max(),
                millis(samples(results, round -> round.get(0).nanosAfterOrigin(50))
                        .median()),
                millis(worst),
                millis(waits(results, 1).median()),
                millis(waits(results, 2).median()),
                millis(waits(results, 3).median()),
                unserved.stream()
                        .mapToLong(crowd -> crowd.total() - crowd.count(Ending.SERVED))
                        .sum());
        if (setup.contender().isHerdless()) {
            var of = " on " + setup.name();
            unserved.forEach(crowd -> report.fail(crowd + of + ": " + crowd.failures()));
            report.expect(fetches.max() == 1, "one fetch of each key" + of);
            // Far from any machine's speed: a cache that waits for the whole body takes twice as long or more.
            double limit = (double) SPREAD.dividedBy(4).toNanos();
            report.expect(worst < limit, "first bytes while the body is still coming" + of);
            for (int late = 1; late <= 3; late++) {
                report.expect(waits(results, late).max() < limit, "late client " + late + " not to wait" + of);
            }
        }
    }

    private static Samples waits(List<List<CrowdResult>> rounds, int crowd) {
        return samples(rounds, round -> round.get(crowd).waitNanos().max());
    }

    private static <T> Samples samples(List<T> rounds, Function<T, Double> figure) {
        var samples = new Samples();
        rounds.forEach(round -> samples.add(figure.apply(round)));
        return samples;
    }
}
