package dev.herdless.loadtest.capacity;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.origin.SampleOrigin;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerProcess;
import dev.herdless.loadtest.throughput.RoundRunner;
import dev.herdless.loadtest.throughput.Traffic;
import dev.herdless.loadtest.throughput.Traffic.Pick;
import java.io.IOException;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Requests one new key after another from a cache, as fast as it responds, and finds how many of them it still holds.
 *
 * <p>The count does not rely on what a cache says of itself. A sample of the keys is requested again, and those that do
 * not reach the origin are held. The origin forbids storing its responses to the sample, so counting evicts nothing.
 */
public final class Churn {
    public static final int CONNECTIONS = 16;

    private static final int ALL_KEYS = 100_000_000;
    private static final int ROUGH_SAMPLE = 100;
    private static final int MAX_SAMPLE = 4000;
    private static final int MAX_SAMPLE_MEBIBYTES = 400;

    /** A cache is well past full when it holds no more than this share of the keys. */
    private static final double FULL_SHARE = 0.75;

    private static final double MIN_GROWTH = 1.02;

    private final Rig rig;
    private final ServerProcess server;
    private final Documents documents;
    private final Traffic traffic;
    private final RoundRunner runner;
    private final SplittableRandom random = new SplittableRandom(1);
    private final int requestsPerKey;
    private long offered;

    public Churn(Rig rig, ServerProcess server, Documents documents) throws IOException {
        this(rig, server, documents, Pick.IN_TURN);
    }

    /** Requests each key twice. A cache may rightly refuse to evict anything for keys that are requested only once. */
    public static Churn ofUsedKeys(Rig rig, ServerProcess server, Documents documents) throws IOException {
        return new Churn(rig, server, documents, Pick.TWICE);
    }

    private Churn(Rig rig, ServerProcess server, Documents documents, Pick pick) throws IOException {
        requestsPerKey = pick == Pick.TWICE ? 2 : 1;
        this.rig = rig;
        this.server = server;
        this.documents = documents;
        traffic = documents.traffic("").keys(ALL_KEYS).pick(pick).connections(CONNECTIONS);
        runner = new RoundRunner(rig, server, traffic);
    }

    /** How many keys have been requested. */
    public long offered() {
        return offered;
    }

    public void run(int seconds) throws IOException, InterruptedException {
        var counts = runner.run(seconds).counts();
        if (counts.failed() > 0 || !server.process().isAlive()) {
            throw new IOException(counts.failed() + " requests for new keys failed, or the server ended");
        }
        offered += counts.sent() / requestsPerKey;
    }

    public void runUntilOffered(long keys) throws IOException, InterruptedException {
        while (offered < keys) {
            run(1);
        }
    }

    /** Herdless drops keys that come faster than it can compress, though it has room. So it must also stop growing. */
    public void overfill() throws IOException, InterruptedException {
        double entriesBefore;
        do {
            entriesBefore = reportedEntries();
            runUntilOffered(offered + offered / 8 + ROUGH_SAMPLE);
        } while (reportedEntries() > entriesBefore * MIN_GROWTH || heldShare(ROUGH_SAMPLE) > FULL_SHARE);
    }

    /** Throws IOException if any sampled response is not, byte for byte, the origin's. */
    public double countHeld() throws IOException {
        return offered * heldShare(Math.min(MAX_SAMPLE, documents.countIn(MAX_SAMPLE_MEBIBYTES)));
    }

    private double reportedEntries() throws IOException, InterruptedException {
        return server instanceof NodeProcess node ? node.metric("herdless_memory_entries") : 0;
    }

    /** Takes one key from each of equal ranges, since age decides most of what a cache keeps. */
    private double heldShare(int wanted) throws IOException {
        int size = (int) Math.min(wanted, offered);
        var fetches = rig.origin().watch(Documents.PREFIX);
        var results = LoadGenerator.run(Load.batch(
                        List.of(server.port()),
                        size,
                        n -> traffic.request(random.nextLong(n * offered / size, (n + 1) * offered / size))
                                .with("Host", "127.0.0.1:" + server.port())
                                .with(SampleOrigin.FORBID_STORING, "1"))
                .connectionsPerPort(4));
        if (results.failed() > 0) {
            throw new IOException("sampled requests failed: " + results.failures());
        }
        return 1 - (double) fetches.total() / size;
    }
}
