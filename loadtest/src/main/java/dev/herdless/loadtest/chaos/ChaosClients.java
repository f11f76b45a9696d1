package dev.herdless.loadtest.chaos;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.herdless.http.Fields;
import dev.herdless.http.Reason;
import dev.herdless.loadtest.chaos.NodeGroup.Running;
import dev.herdless.loadtest.history.Change.Nodes;
import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.PurgeOperation;
import dev.herdless.loadtest.history.Read;
import dev.herdless.loadtest.history.ReadResult;
import dev.herdless.loadtest.history.ReadResult.Served;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.history.Write;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;

/** Reads, writes and purges at a steady rate, each on a thread of its own. They note what they see in the history. */
final class ChaosClients implements AutoCloseable {
    private static final int PER_SECOND = 60;

    /** Beyond this many at once no more are begun, so that a busy machine is not buried. */
    private static final int MAX_UNDER_WAY = 100;

    private static final int ACTS_PER_WRITE = 60;
    private static final int ACTS_PER_PURGE = 250;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final JsonMapper JSON = new JsonMapper();

    private interface Act {
        void run() throws IOException, InterruptedException;
    }

    private final History history;
    private final Site site;
    private final List<Page> pages;
    private final NodeGroup squad;
    private final LongSupplier nanos;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ScheduledExecutorService pace = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MAX_UNDER_WAY, 1, MINUTES, new SynchronousQueue<>(), new ThreadPoolExecutor.DiscardPolicy());

    ChaosClients(History history, Site site, List<Page> pages, NodeGroup squad, LongSupplier nanos) {
        this.history = history;
        this.site = site;
        this.pages = pages;
        this.squad = squad;
        this.nanos = nanos;
    }

    /** One read at a time, so that cold JVMs are not overrun. */
    void warmUp() throws InterruptedException {
        for (Page page : pages) {
            for (Running node : squad.all()) {
                read(node, page);
            }
        }
    }

    void start() {
        pace.scheduleAtFixedRate(this::act, 0, 1_000_000 / PER_SECOND, MICROSECONDS);
    }

    /** Waits for those under way. */
    void finish() throws InterruptedException {
        pace.shutdown();
        pace.awaitTermination(PATIENCE.toSeconds(), SECONDS);
        threads.shutdown();
        threads.awaitTermination(2 * PATIENCE.toSeconds(), SECONDS);
    }

    @Override
    public void close() {
        pace.shutdownNow();
        threads.shutdownNow();
    }

    private void act() {
        var random = ThreadLocalRandom.current();
        Running node = squad.any(random);
        Page page = pages.get(random.nextInt(pages.size()));
        // Only the widest purges reach the second shelf, so that its copies last into the origin's troubles.
        boolean mayChange = page.group() != 1;
        Act act = mayChange && random.nextInt(ACTS_PER_PURGE) == 0
                ? () -> purge(node, page)
                : mayChange && random.nextInt(ACTS_PER_WRITE) == 0 ? () -> write(node, page) : () -> read(node, page);
        threads.execute(() -> {
            try {
                act.run();
            } catch (IOException | InterruptedException | RuntimeException unexpected) {
                history.anomaly("a client met " + unexpected);
            }
        });
    }

    private void read(Running node, Page page) throws InterruptedException {
        var random = ThreadLocalRandom.current();
        int caller = random.nextInt(3) == 0 ? random.nextInt(1, 3) : 0;
        Read read = history.read(node.number(), page, caller, random.nextInt(3) == 0 ? "ko" : "en", nanos.getAsLong());
        Fields fields = random.nextBoolean() ? read.fields() : read.fields().add("accept-encoding", "gzip");
        try {
            HttpResponse<byte[]> answer = send("GET", node, page, fields);
            Fields head = FaultyOrigin.fields(answer.headers().map());
            history.add(ReadResult.whole(
                    read, nanos.getAsLong(), answer.statusCode(), served(cacheStatus(answer)), head, decoded(answer)));
        } catch (IOException broken) {
            boolean killed = !node.node().program().isAlive() || hasLeft(node);
            history.add(ReadResult.none(read, nanos.getAsLong(), killed ? ReadResult.ABANDONED : ReadResult.BROKEN));
        }
    }

    private void write(Running node, Page page) throws InterruptedException {
        List<Page> changed = ThreadLocalRandom.current().nextInt(8) == 0 ? Site.groupOf(page, pages) : List.of(page);
        Write write = history.write(node.number(), page, changed, nanos.getAsLong());
        try {
            HttpResponse<byte[]> answer = send("PUT", node, page, write.fields());
            boolean confirmed = !cacheStatus(answer).contains(Reason.INVALIDATION_UNCONFIRMED.token());
            history.add(write.changes(nanos.getAsLong(), answer.statusCode(), confirmed));
        } catch (IOException broken) {
            history.add(write.changes(nanos.getAsLong(), ReadResult.BROKEN, false));
        }
    }

    private void purge(Running node, Page page) throws IOException, InterruptedException {
        PurgeOperation order = PurgeOperation.draw(ThreadLocalRandom.current(), page, pages);
        String json = JSON.writeValueAsString(Map.of(
                "urls", order.urls(),
                "prefixes", order.prefixes(),
                "tags", order.tags(),
                "all", order.all(),
                "soft", order.soft()));
        List<Running> members = squad.all();
        long version = site.change(order.pages());
        long beganNanos = nanos.getAsLong();
        HttpResponse<String> receipt;
        try {
            receipt = node.node().admin("POST", "/purge", json);
        } catch (IOException broken) {
            history.add(order.changes(version, beganNanos, nanos.getAsLong(), Nodes.NONE));
            return;
        }
        Nodes bound = bound(node, members, JSON.readTree(receipt.body()).required("missing"));
        history.add(order.changes(version, beganNanos, nanos.getAsLong(), bound));
    }

    /** A node's name ends in its port, so one that was killed a moment ago also leaves its successor unbound. */
    private Nodes bound(Running sender, List<Running> members, JsonNode missing) {
        Set<Integer> confirmed = new HashSet<>(Set.of(sender.number()));
        if (missing.valueStream().anyMatch(name -> name.asText().equals("redis"))) {
            return Nodes.only(sender.number());
        }
        for (Running member : members) {
            String ending = ":" + member.node().port();
            if (missing.valueStream().noneMatch(name -> name.asText().contains(ending))) {
                confirmed.add(member.number());
            }
        }
        return new Nodes(confirmed, squad.started());
    }

    /** A killed process closes its sockets a moment before it is known to be dead. */
    private boolean hasLeft(Running node) throws InterruptedException {
        Thread.sleep(500);
        return !squad.all().contains(node);
    }

    private HttpResponse<byte[]> send(String method, Running node, Page page, Fields fields)
            throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(node.node().url() + page.path()))
                .method(method, BodyPublishers.noBody())
                .header("host", "site.test")
                .timeout(PATIENCE);
        for (int i = 0; i < fields.size(); i++) {
            request.header(fields.name(i).lowerCase(), fields.value(i));
        }
        return http.send(request.build(), BodyHandlers.ofByteArray());
    }

    /** What cannot be unpacked is left as it is, and so counts as damaged. */
    private static byte[] decoded(HttpResponse<byte[]> answer) {
        if (answer.headers().firstValue("content-encoding").isEmpty()) {
            return answer.body();
        }
        try (var plain = new GZIPInputStream(new ByteArrayInputStream(answer.body()))) {
            return plain.readAllBytes();
        } catch (IOException damaged) {
            return answer.body();
        }
    }

    private static String cacheStatus(HttpResponse<?> answer) {
        return answer.headers().firstValue("cache-status").orElse("");
    }

    private static Served served(String cacheStatus) {
        if (cacheStatus.contains("ttl=-")) {
            return Served.STALE;
        }
        if (!cacheStatus.contains("; hit")) {
            return Served.FORWARDED;
        }
        return cacheStatus.endsWith("detail=memory") ? Served.FRESH_FROM_MEMORY : Served.FRESH_FROM_REDIS;
    }
}
