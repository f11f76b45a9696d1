package dev.herdless.loadtest.scenario;

import dev.herdless.loadtest.crowd.Client;
import dev.herdless.loadtest.crowd.Crowd;
import dev.herdless.loadtest.crowd.Ending;
import dev.herdless.loadtest.crowd.Protocol;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.rig.NodeProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Everything slow at once, in a random order: the origin stalls, trickles and breaks bodies off, while clients upload,
 * read slowly, stall and leave, over every protocol. The seed fixes each request and each stall, but not how they
 * interleave.
 */
final class MixScenario extends SmallContainerScenario {
    private static final int CLIENTS_PER_SECOND = 100;
    private static final int KEYS = 200;
    private static final Duration LONGEST_STALL = Duration.ofSeconds(15);
    private static final Duration LONGEST_SLOW_STAY = Duration.ofSeconds(20);
    private static final List<String> UPLOADS = List.of(jsonOf(KIB), jsonOf(100 * KIB), jsonOf(200 * KIB));

    MixScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var node = startNode(List.of());
        report.progress("seed " + options.seed);
        measure(table("Seed " + options.seed), "mix", node, this::mix);
    }

    private Outcome mix(NodeProcess node) throws InterruptedException {
        var length = options.durationOr(600);
        var random = new SplittableRandom(options.seed);
        var forClients = random.split();
        int perSecond = CLIENTS_PER_SECOND * options.scale;
        var crowd = Crowd.arriving((int) (perSecond * length.toSeconds()), perSecond, n -> client(node, forClients));
        int stalls = stallNowAndThen(node, length, random);
        var clients = crowd.await(LONGEST_SLOW_STAY.plus(LONGEST_STALL));
        return new Outcome(clients, length.toSeconds() + " s; stalls of the origin: " + stalls)
                .expecting(clients.count(Ending.SERVED) > 0, "some clients to be served");
    }

    private int stallNowAndThen(NodeProcess node, Duration length, SplittableRandom random)
            throws InterruptedException {
        int stalls = 0;
        for (var left = length; node.process().isAlive(); stalls++) {
            var calm = between(Duration.ofSeconds(5), Duration.ofSeconds(30), random);
            var stall = between(Duration.ofSeconds(1), LONGEST_STALL, random);
            left = left.minus(calm).minus(stall);
            if (left.isNegative()) {
                break;
            }
            Thread.sleep(calm.toMillis());
            report.progress("the origin stalls for %d ms, and then %d s are left"
                    .formatted(stall.toMillis(), left.toSeconds()));
            rig.origin().stall(stall);
            Thread.sleep(stall.toMillis());
        }
        return stalls;
    }

    private static Client client(NodeProcess node, SplittableRandom random) {
        var request = chance(25, random) ? upload(random) : download(random);
        var client = new Client(node, request).over(oneOf(List.of(Protocol.values()), random));
        int roll = random.nextInt(100);
        if (roll < 65) {
            return client;
        }
        if (roll < 75) {
            return client.leavingAfter(between(Duration.ZERO, Duration.ofMillis(500), random));
        }
        client.withSmallBuffers().leavingAfter(between(Duration.ofSeconds(1), LONGEST_SLOW_STAY, random));
        if (!request.body().isEmpty()) {
            return client.uploadingOnly(random.nextInt(request.body().length()));
        }
        return roll < 88 ? client.reading(random.nextInt(10_000, 1_000_000)) : client.stalling();
    }

    /** A write, or a query that can be cached. */
    private static LoadRequest upload(SplittableRandom random) {
        var query = "/" + random.nextInt(KEYS) + "?delay=" + oneOf(List.of(0, 200, 3000), random);
        var body = oneOf(UPLOADS, random);
        return chance(60, random)
                ? LoadRequest.post("/uploads" + query + "&cache=no-store", body)
                : LoadRequest.post("/queries" + query + "&cache=max-age=2", body);
    }

    /** Low keys are asked for most, so that clients share fetches and join them halfway. */
    private static LoadRequest download(SplittableRandom random) {
        var target = target(random.nextInt(1 + random.nextInt(KEYS)));
        int roll = random.nextInt(100);
        if (roll < 5) {
            return new LoadRequest("HEAD", target, Map.of(), "");
        }
        int from = random.nextInt(900);
        return roll < 10
                ? LoadRequest.get(target).with("Range", "bytes=" + from + "-" + (from + 99))
                : LoadRequest.get(target);
    }

    /** The key alone decides how the origin responds. */
    private static String target(int key) {
        var random = new SplittableRandom(key);
        int size = chance(6, random) ? 8 * MIB : oneOf(List.of(KIB, 20 * KIB, 100 * KIB, MIB), random);
        return "/mix/" + key + "?size=" + size
                + "&cache=" + oneOf(List.of("no-store", "max-age=1", "max-age=5", "max-age=60"), random)
                + "&delay=" + oneOf(List.of(0, 0, 100, 2000), random)
                + "&spread=" + oneOf(List.of(0, 0, 0, 500, 3000, 12_000), random)
                + "&framing=" + oneOf(List.of("length", "chunked"), random)
                + (chance(10, random) ? "&break=" + random.nextInt(100) : "");
    }

    private static boolean chance(int percent, SplittableRandom random) {
        return random.nextInt(100) < percent;
    }

    private static <T> T oneOf(List<T> choices, SplittableRandom random) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static Duration between(Duration least, Duration most, SplittableRandom random) {
        return Duration.ofMillis(random.nextLong(least.toMillis(), most.toMillis()));
    }
}
