package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.whole;
import static java.time.Duration.ofSeconds;

import dev.herdless.loadtest.crowd.Client;
import dev.herdless.loadtest.crowd.Crowd;
import dev.herdless.loadtest.crowd.CrowdResult;
import dev.herdless.loadtest.crowd.Ending;
import dev.herdless.loadtest.crowd.Protocol;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.origin.FetchCounter;
import dev.herdless.loadtest.rig.NodeProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Slow origins and slow clients, one kind at a time. The parts share a node until one fails or needs other JVM
 * arguments.
 */
final class OverloadScenario extends SmallContainerScenario {
    private record Part(String name, PartLoad load, List<String> jvmArguments) {
        Part(String name, PartLoad load) {
            this(name, load, List.of());
        }
    }

    private interface PartLoad {
        Outcome apply(OverloadScenario overload, NodeProcess node) throws IOException, InterruptedException;
    }

    /** How long clients wait beyond the time that the origin takes. */
    private static final Duration MARGIN = ofSeconds(20);

    private static final Duration STALLED_READING = ofSeconds(3);
    private static final int LARGE_BUFFERED_READERS = 400;
    private static final List<Part> ALL = List.of(
            new Part("chunked-3s", (overload, node) -> overload.slowBody(node, ofSeconds(3))),
            new Part("chunked-12s", (overload, node) -> overload.slowBody(node, ofSeconds(12))),
            new Part("head-range", OverloadScenario::headAndRange),
            new Part("subscribers", OverloadScenario::subscribers),
            new Part("cold-files", OverloadScenario::coldFiles),
            new Part("downloads", OverloadScenario::slowDownloads),
            new Part("sockets", OverloadScenario::socketMemory),
            new Part("stalled-tls", OverloadScenario::stalledOnHits),
            new Part("stalled-pass", OverloadScenario::stalledOnPasses),
            new Part("uploads", OverloadScenario::uploads),
            new Part("queries", OverloadScenario::queries),
            new Part("waiters", OverloadScenario::waiters),
            new Part("codings", OverloadScenario::codings, List.of("-XX:ActiveProcessorCount=16")));

    static final List<String> PARTS = ALL.stream().map(Part::name).toList();

    OverloadScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var table = table("Overload");
        NodeProcess node = null;
        List<String> jvmArguments = List.of();
        for (var part : ALL.stream().filter(each -> options.wants(each.name())).toList()) {
            if (node == null || !part.jvmArguments().equals(jvmArguments)) {
                rig.stopAll();
                jvmArguments = part.jvmArguments();
                node = startNode(jvmArguments);
            }
            report.progress(part.name());
            if (!measure(table, part.name(), node, loaded -> part.load().apply(this, loaded))) {
                node.process().kill();
                node = null;
            }
        }
    }

    private Outcome slowBody(NodeProcess node, Duration spread) {
        var path = "/chunked/" + spread.toSeconds();
        var fetches = rig.origin().watch(path);
        var request = get(path, 64 * KIB, "delay=500&framing=chunked&spread=" + spread.toMillis());
        var clients = Crowd.atOnce(200 * options.scale, n -> new Client(node, request))
                .await(spread.plus(MARGIN));
        boolean stored = isServed(node, request) && fetches.total() == 1;
        return streamed(clients, fetches, spread).expecting(stored, "one fetch, stored, not " + fetches.total());
    }

    /** HEAD and a range, each on a cold file of its own. */
    private Outcome headAndRange(NodeProcess node) {
        var spread = ofSeconds(3);
        var fetches = rig.origin().watch("/partial/");
        var query = "spread=" + spread.toMillis();
        var requests = List.of(
                new LoadRequest("HEAD", get("/partial/head", 8 * MIB, query).target(), Map.of(), ""),
                get("/partial/range", 8 * MIB, query).with("Range", "bytes=0-99"));
        var clients = Crowd.atOnce(2 * options.scale, n -> new Client(node, requests.get(n % 2)))
                .await(spread.plus(MARGIN));
        return streamed(clients, fetches, spread).expecting(fetches.total() == 2, "one fetch of each file");
    }

    private static Outcome streamed(CrowdResult clients, FetchCounter fetches, Duration spread) {
        double lastNanos = clients.nanosAfterOrigin(100);
        var figure = "%s; first byte after %s, at worst %s"
                .formatted(describe(fetches), millis(clients.nanosAfterOrigin(50)), millis(lastNanos));
        return new Outcome(clients, figure)
                .expecting(clients.count(Ending.SERVED) == clients.total(), "every client to be served")
                .expecting(lastNanos < spread.toNanos(), "each client's first byte before the origin's last");
    }

    /** Subscribers to a stream that outlasts them, each of whom comes while the first is still there. */
    private Outcome subscribers(NodeProcess node) {
        int count = 1 + options.scale;
        var request = LoadRequest.get("/events?framing=stream&spread=15000");
        var clients = Crowd.arriving(count, count, n -> new Client(node, request).leavingAfter(ofSeconds(3)))
                .await(MARGIN);
        var waits = clients.waitNanos();
        return new Outcome(clients, waits.count() + " got a line, at worst after " + millis(waits.max()))
                .expecting(waits.count() == count, "every subscriber to get a line while the stream lasts");
    }

    private Outcome coldFiles(NodeProcess node) {
        int files = 12;
        var fetches = rig.origin().watch("/cold/");
        var clients = Crowd.atOnce(
                        files * 10 * options.scale,
                        n -> new Client(node, get("/cold/" + n % files, 8 * MIB, "delay=1000")))
                .await(MARGIN.multipliedBy(3));
        return new Outcome(clients, describe(fetches))
                .expecting(
                        fetches.total() == files, "one fetch of each of " + files + " files, not " + fetches.total());
    }

    /** While slow clients hold cached files, a hot key that lasts two seconds must still be stored. */
    private Outcome slowDownloads(NodeProcess node) throws InterruptedException {
        int files = 7;
        int seconds = 6;
        IntFunction<LoadRequest> file = n -> get("/downloads/" + n % files, 10 * MIB, "");
        var filling =
                Crowd.arriving(files, 10, n -> new Client(node, file.apply(n))).await(MARGIN);
        var readers = Crowd.atOnce(files * options.scale, n -> new Client(node, file.apply(n)).reading(100_000));
        Thread.sleep(500);
        var fetches = rig.origin().watch("/hot");
        var hotKey = LoadRequest.get("/hot?cache=max-age=2&size=" + 100 * KIB);
        var hot = Crowd.arriving(200 * seconds, 200, n -> new Client(node, hotKey))
                .await(MARGIN);
        return new Outcome(readers.await(Duration.ZERO), describe(fetches) + " of a hot key in " + seconds + " s")
                .expecting(filling.count(Ending.SERVED) == files, "the files to be served, not " + filling)
                .expecting(hot.count(Ending.SERVED) == hot.total(), "the hot key to be served, not " + hot)
                .expecting(fetches.total() <= seconds + 1, "at most a fetch a second, not " + describe(fetches));
    }

    private Outcome socketMemory(NodeProcess node) {
        var request = get("/sockets", 4 * MIB, "");
        return stalledOnCached(node, request, 200, n -> new Client(node, request));
    }

    private Outcome stalledOnHits(NodeProcess node) {
        var request = get("/stalled", 1_000_000, "");
        return stalledOnCached(node, request, 750, n -> new Client(node, request).over(Protocol.HTTP1_TLS));
    }

    private Outcome stalledOnCached(NodeProcess node, LoadRequest request, int count, IntFunction<Client> readers) {
        boolean cached = isServed(node, request);
        return stalled(count, readers).expecting(cached, "the response to be served beforehand");
    }

    private Outcome stalledOnPasses(NodeProcess node) {
        var request = LoadRequest.get("/passed?cache=no-store&size=1000000");
        return stalled(1200, n -> new Client(node, request));
    }

    private Outcome stalled(int count, IntFunction<Client> readers) {
        var clients = Crowd.arriving(count * options.scale, Math.max(count, 500), n -> {
                    var reader = readers.apply(n).stalling();
                    // Large buffers load the node's sockets, and small ones its own memory. The kernel has room for
                    // only so many large ones.
                    return n < LARGE_BUFFERED_READERS ? reader : reader.withSmallBuffers();
                })
                .await(STALLED_READING);
        return new Outcome(clients, whole(clients.waitNanos().count()) + " got a first byte");
    }

    private Outcome uploads(NodeProcess node) {
        var body = jsonOf(100 * KIB);
        return duringStall(
                node, ofSeconds(15), 300, 10, n -> LoadRequest.post("/uploads/" + n + "?cache=no-store", body));
    }

    /** Each is a key of its own, so all of them wait for the origin with their bodies. */
    private Outcome queries(NodeProcess node) {
        var body = jsonOf(200 * KIB);
        var headers = Map.of("Content-Type", "application/json");
        return duringStall(
                node,
                ofSeconds(20),
                100,
                18,
                n -> new LoadRequest(n % 2 == 0 ? "QUERY" : "POST", "/queries/" + n, headers, body));
    }

    private Outcome duringStall(
            NodeProcess node, Duration stall, int perSecond, int seconds, IntFunction<LoadRequest> requests) {
        int rate = perSecond * options.scale;
        rig.origin().stall(stall);
        // With default buffers a whole body arrives at once, which is harder on the node. There is kernel memory for
        // only so many of those.
        var clients = Crowd.arriving(rate * seconds, rate, n -> {
                    var client = new Client(node, requests.apply(n));
                    return n < perSecond * seconds ? client : client.withSmallBuffers();
                })
                .await(stall.minusSeconds(seconds).plus(MARGIN));
        return new Outcome(clients, "longest wait " + millis(clients.waitNanos().max()))
                .expecting(clients.count(Ending.SERVED) > 0, "some requests to outlast the stall");
    }

    private Outcome waiters(NodeProcess node) {
        int count = 60_000 * options.scale;
        int perSecond = 15_000;
        var delay = ofSeconds(Math.min(count / perSecond + 5, 50));
        var fetches = rig.origin().watch("/tokens/");
        var request = get("/tokens/one", 256, "delay=" + delay.toMillis())
                .with("Authorization", "Bearer " + "t".repeat(1000))
                .fromBrowser();
        var clients = Crowd.arriving(count, perSecond, n -> new Client(node, request).over(Protocol.HTTP2))
                .await(MARGIN.plusSeconds(5));
        return new Outcome(clients, describe(fetches))
                .expecting(fetches.total() == 1, "one fetch, not " + fetches.total());
    }

    /** Three new bodies a second, each asked for in three codings. */
    private Outcome codings(NodeProcess node) {
        var codings = List.of("br", "zstd", "gzip");
        var mebibytes = List.of(4, 9, 15);
        // Each step of the scale moves another 110 MiB a second through the node and this process.
        int scale = Math.min(options.scale, 2 * Runtime.getRuntime().availableProcessors());
        if (scale < options.scale) {
            report.note("codings: the scale was capped at " + scale + " by this machine's cores.");
        }
        int perSecond = 3 * codings.size() * scale;
        var fetches = rig.origin().watch("/codings/");
        var clients = Crowd.arriving(15 * perSecond, perSecond, n -> {
                    int body = n / codings.size();
                    var request = get("/codings/" + body, mebibytes.get(body % mebibytes.size()) * MIB, "");
                    return new Client(node, request.with("Accept-Encoding", codings.get(n % codings.size())));
                })
                .await(MARGIN);
        return new Outcome(clients, describe(fetches) + " of " + clients.total() / codings.size() + " bodies");
    }

    private static LoadRequest get(String path, int sizeBytes, String query) {
        return LoadRequest.get(path + "?" + LASTING + "&size=" + sizeBytes + (query.isEmpty() ? "" : "&" + query));
    }

    private static String describe(FetchCounter fetches) {
        return whole((double) fetches.total()) + (fetches.total() == 1 ? " fetch" : " fetches");
    }
}
