package dev.herdless.loadtest.throughput;

import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import dev.herdless.loadtest.throughput.Traffic.Fate;
import dev.herdless.loadtest.throughput.Traffic.Pick;
import dev.herdless.loadtest.throughput.Traffic.Protocol;
import java.io.IOException;
import java.net.http.HttpClient.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Puts one kind of traffic on one server, round by round. A round that is not sound throws IOException. */
public final class RoundRunner {
    private static final int MAX_REFILLS = 5;
    private static final int MAX_SILENT_SECONDS = 10;
    private static final int PROBES = 8;

    private final Rig rig;
    private final ServerProcess server;
    private final Traffic traffic;
    private final String baseUrl;
    private final Path script;
    private final Path format;
    private final List<Round> rounds = new ArrayList<>();
    private long sent;
    private int bodyBytes;

    private interface Tool {
        ToolCounts run() throws IOException, InterruptedException;
    }

    public RoundRunner(Rig rig, ServerProcess server, Traffic traffic) throws IOException {
        this.rig = rig;
        this.server = server;
        this.traffic = traffic;
        var host = "127.0.0.1:" + (traffic.needsTls() ? server.tlsPort() : server.port());
        baseUrl = (traffic.needsTls() ? "https://" : "http://") + host;
        var directory = rig.directory("traffic");
        script = Files.writeString(directory.resolve("traffic.lua"), Rig.resource(RoundRunner.class, "traffic.lua"));
        format = Files.writeString(directory.resolve("request"), traffic.request.encode(host));
    }

    /** Fills the cache, runs until the server is steady, and checks a sample of its answers in full. Returns false if the limit came first. */
    public boolean warmUp(Duration limit) throws IOException, InterruptedException {
        configure();
        if (traffic.fate.isHit()) {
            fill();
        } else if (traffic.fate != Fate.PASS && !limit.isZero()) {
            overfill();
        }
        // A peer compiles nothing, so its filling was its warm-up.
        boolean steady = traffic.fate.isHit() && !(server instanceof NodeProcess);
        boolean ready = steady;
        long endNanos = System.nanoTime() + limit.toNanos();
        for (int i = 0; !ready; i++) {
            var round = run(1);
            steady = round.isSteady();
            // A full cache may admit new keys only once they have been asked for a few times.
            ready = (steady || System.nanoTime() - endNanos > 0) && (round.isFatedBy(traffic) || i >= MAX_REFILLS);
        }
        probe();
        return steady;
    }

    private void fill() throws IOException, InterruptedException {
        int seconds = 1;
        while (sent < traffic.distinctRequests()) {
            long first = sent;
            long answered = wrk(seconds, Pick.IN_TURN, Math.min(traffic.connections, 64))
                    .answered();
            // The requests that the round's end cut off are sent again.
            sent = first + answered;
            if (answered == 0) {
                if (seconds > MAX_SILENT_SECONDS) {
                    throw new IOException("no answers while filling the cache");
                }
                // A new JVM on a busy machine may need longer than a round for its first answers.
                seconds *= 2;
            }
        }
    }

    /** Until more has been fetched than the cache holds, so that every round pays for evicting. */
    private void overfill() throws IOException, InterruptedException {
        long wanted = (ServerOptions.MEMORY_MEBIBYTES * 1024L * 1024)
                / traffic.request(0).document().bytes().remaining();
        while (wanted > 0) {
            long fetches = run(2).fetches();
            if (fetches == 0) {
                throw new IOException("no fetches while filling the cache");
            }
            wanted -= fetches;
        }
    }

    /** A round that counts. */
    public void measure(int seconds) throws IOException, InterruptedException {
        configure();
        var round = run(seconds);
        var fault = round.fault(traffic, bodyBytes);
        if (fault.isPresent()) {
            throw new IOException(fault.get());
        }
        rounds.add(round);
    }

    /** One figure of each round that counted. */
    public Samples samples(ToDoubleFunction<Round> figure) {
        var samples = new Samples();
        rounds.stream().mapToDouble(figure).forEach(samples::add);
        return samples;
    }

    /** This one's rate over the other's in each round, which a slow spell of the machine moves less than either rate. */
    public Samples leadsOver(RoundRunner other) {
        var leads = new Samples();
        IntStream.range(0, rounds.size())
                .forEach(i -> leads.add(
                        rounds.get(i).perCpuSecond() / other.rounds.get(i).perCpuSecond()));
        return leads;
    }

    /** A round that is neither checked nor kept. */
    public Round run(int seconds) throws IOException, InterruptedException {
        int length = Math.max(seconds, traffic.leastSeconds);
        return time(() ->
                traffic.protocol == Protocol.HTTP2 ? h2load(length) : wrk(length, traffic.pick, traffic.connections));
    }

    private void configure() throws IOException, InterruptedException {
        if (server instanceof NodeProcess node) {
            node.configure(traffic.settings);
        }
    }

    private Round time(Tool tool) throws IOException, InterruptedException {
        var program = server.program();
        var fetches = rig.origin().watch("/");
        var compilerCpu = program.compilerCpu();
        var cpu = program.cpu();
        long startNanos = System.nanoTime();
        var counts = tool.run();
        return new Round(
                counts,
                fetches.total(),
                Duration.ofNanos(System.nanoTime() - startNanos),
                program.cpu().minus(cpu),
                program.compilerCpu().minus(compilerCpu));
    }

    private ToolCounts wrk(int seconds, Pick pick, int connections) throws IOException, InterruptedException {
        var counts = ToolCounts.ofWrk(rig.run(
                "wrk",
                "-t1",
                "-c" + connections,
                "-d" + seconds,
                "--timeout=10",
                "-s" + script,
                baseUrl,
                "--",
                format,
                traffic.keys,
                traffic.variants,
                pick,
                sent));
        sent += counts.sent();
        return counts;
    }

    private ToolCounts h2load(int seconds) throws IOException, InterruptedException {
        var urls = IntStream.range(0, traffic.keys)
                .mapToObj(key -> baseUrl + traffic.request(key).target());
        var list = Files.write(format.resolveSibling("urls"), urls.toList());
        var command = new ArrayList<>(
                List.of("h2load", "-c" + traffic.connections, "-m" + Traffic.STREAMS, "-D" + seconds, "-i" + list));
        traffic.request.headers().forEach((name, value) -> command.add("-H" + name + ": " + value));
        return ToolCounts.ofH2load(rig.run(command.toArray()));
    }

    private void probe() throws IOException, InterruptedException {
        var probe = new ResponseVerifier(
                baseUrl, rig.certificate(), traffic.protocol == Protocol.HTTP2 ? Version.HTTP_2 : Version.HTTP_1_1);
        int fromRedis = 0;
        for (int i = 0; i < PROBES; i++) {
            var request = traffic.request(traffic.fate == Fate.MISS ? sent++ : 1 + i * 1327L);
            var fetches = rig.origin().watch(request.target());
            var first = probe.check(request);
            bodyBytes = probe.check(request).body().length;
            if (traffic.fate == Fate.MISS && fetches.total() != 1) {
                throw new IOException("a new key was not stored");
            }
            if (first.headers().firstValue("Cache-Status").orElse("").contains("detail=redis")) {
                fromRedis++;
            }
        }
        if (traffic.fate == Fate.HIT_FROM_REDIS && fromRedis <= PROBES / 2) {
            throw new IOException(fromRedis + " of " + PROBES + " sampled hits came from Redis");
        }
    }
}
