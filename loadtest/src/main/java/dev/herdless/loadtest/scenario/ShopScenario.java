package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.percent;
import static dev.herdless.loadtest.report.NumberFormats.times;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import dev.herdless.loadtest.shop.Operation;
import dev.herdless.loadtest.shop.OutdatedReads;
import dev.herdless.loadtest.shop.ShopApi;
import dev.herdless.loadtest.shop.ShopOrigin;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;

/** A shop with 10,000 products and 2% writes, on three nodes: a long TTL with rules, beside short TTLs without. */
final class ShopScenario extends Scenario {
    static final List<String> PARTS = List.of("rest", "graphql");
    static final Duration LONG_TTL = Duration.ofHours(1);
    static final String REST_RULES = """
            routes:
              - path: /products/{id}
                ttl: 1h
                invalidates: {tags: ["product-{id}"]}
              - path: /products
                ttl: 1h
                tags: ["product-{$.items[*].id}"]
              - path: /search
                ttl: 1h
                tags: ["product-{$.items[*].id}"]
            """;

    private static final String GRAPHQL_RULES =
            "routes: [{path: /graphql, ttl: 1h, cache_post: graphql, graphql: {invalidate: entities}}]";
    private static final int PER_SECOND = 2000;

    private record Result(long reads, long originCalls, long outdated, double itemHitRatio) {}

    private final Duration length = options.durationOr(60);
    private final Table table = report.table(
            "A shop on three nodes: %,d requests/s, a %d ms origin, %d s a row"
                    .formatted(PER_SECOND, ShopOrigin.DELAY_MILLIS, length.toSeconds()),
            "API",
            "Cache",
            "TTL",
            "Reads",
            "Origin calls for reads",
            "Outdated reads",
            "Hit ratio of items");

    ShopScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        if (options.wants("rest")) {
            compare(ShopApi.REST, REST_RULES, "routes: [{path: /**, ttl: %ds}]");
        }
        if (options.wants("graphql")) {
            var entities = compare(
                    ShopApi.GRAPHQL, GRAPHQL_RULES, "routes: [{path: /graphql, ttl: %ds, cache_post: graphql}]");
            var readOnly = measure(ShopApi.GRAPHQL, Contender.HERDLESS, LONG_TTL, GRAPHQL_RULES, false);
            row(ShopApi.GRAPHQL, "herdless, no mutations", LONG_TTL, readOnly);
            report.note("GraphQL items get " + percent(entities.itemHitRatio() / readOnly.itemHitRatio())
                    + " of the hit ratio that they have with no mutations.");
        }
    }

    private Result compare(ShopApi api, String rules, String plainRoutes) throws IOException, InterruptedException {
        var ruled = measure(api, Contender.HERDLESS, LONG_TTL, rules, true);
        row(api, "herdless with rules", LONG_TTL, ruled);
        report.expect(ruled.outdated() == 0, "no outdated read with rules in " + api + ", not " + ruled.outdated());
        for (var contender : options.products()) {
            var sent = api == ShopApi.GRAPHQL && !contender.isHerdless() ? ShopApi.GRAPHQL_BY_GET : api;
            for (int seconds : List.of(1, 30)) {
                var ttl = Duration.ofSeconds(seconds);
                var plain = measure(sent, contender, ttl, plainRoutes.formatted(seconds), true);
                row(api, contender.toString(), ttl, plain);
                report.note("%s with rules makes %s the origin calls of %s at %d s."
                        .formatted(api, times((double) ruled.originCalls() / plain.originCalls()), contender, seconds));
            }
        }
        return ruled;
    }

    private Result measure(ShopApi api, Contender contender, Duration ttl, String routes, boolean withWrites)
            throws IOException, InterruptedException {
        try (var origin = new ShopOrigin(ttl)) {
            var label = api + ", " + contender + " at " + ttl.toSeconds() + " s";
            var ports = ServerProcess.ports(startNodes(
                    contender, 3, new ServerOptions().origin(origin.port()).yaml(routes)));
            var traffic = new Shoppers(api, withWrites);
            var outdated = new OutdatedReads();
            // The measured load finds each cache as it is after running for a TTL.
            if (ttl.equals(LONG_TTL)) {
                readEverything(api, ports);
            }
            runWithProgress(
                    "warming up " + label,
                    traffic.load(ports, options.warmUpLimit).listener(outdated));

            long callsBefore = origin.reads();
            long itemCallsBefore = origin.calls(Operation.ITEM);
            long outdatedBefore = outdated.count();
            traffic.reads = 0;
            traffic.itemReads = 0;
            expectNoFailure(
                    label, runWithProgress(label, traffic.load(ports, length).listener(outdated)));
            rig.stopAll();
            return new Result(
                    traffic.reads,
                    origin.reads() - callsBefore,
                    outdated.count() - outdatedBefore,
                    1 - (double) (origin.calls(Operation.ITEM) - itemCallsBefore) / traffic.itemReads);
        }
    }

    private void readEverything(ShopApi api, List<Integer> ports) {
        for (var read : List.of(Operation.ITEM, Operation.LIST, Operation.SEARCH)) {
            var load = Load.batch(ports, read.keys(), key -> api.request(read, key));
            expectNoFailure("reading every key", LoadGenerator.run(load.check(OutdatedReads::hasProducts)));
        }
    }

    private void row(ShopApi api, String cache, Duration ttl, Result result) {
        table.row(
                api,
                cache,
                ttl.toSeconds() + " s",
                result.reads(),
                result.originCalls(),
                result.outdated(),
                percent(result.itemHitRatio()));
    }

    /** Draws the same requests for every cache, and counts them. */
    private static final class Shoppers {
        private final SplittableRandom random = new SplittableRandom(1);
        private final ShopApi api;
        private final boolean withWrites;
        long reads;
        long itemReads;

        Shoppers(ShopApi api, boolean withWrites) {
            this.api = api;
            this.withWrites = withWrites;
        }

        Load load(List<Integer> ports, Duration length) {
            return Load.steady(ports, PER_SECOND, length, n -> next()).check(OutdatedReads::hasProducts);
        }

        private LoadRequest next() {
            var operation = Operation.draw(random);
            int key = operation.drawKey(random);
            if (operation == Operation.WRITE && !withWrites) {
                return next();
            }
            reads += operation == Operation.WRITE ? 0 : 1;
            itemReads += operation == Operation.ITEM ? 1 : 0;
            return api.request(operation, key);
        }
    }
}
