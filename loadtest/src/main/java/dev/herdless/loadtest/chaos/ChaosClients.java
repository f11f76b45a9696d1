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

/** Sends reads, writes and purges at a steady rate, each on its own thread, and records the results in the history. */
final class ChaosClients implements AutoCloseable {
    private static final int PER_SECOND = 60;

    /** Operations beyond this many at once are skipped, so that a busy machine is not overloaded further. */
    private static final int MAX_IN_PROGRESS = 100;

    private static final int OPERATIONS_PER_WRITE = 60;
    private static final int OPERATIONS_PER_PURGE = 250;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final JsonMapper JSON = new JsonMapper();

    private interface Operation {
        void run() throws IOException, InterruptedException;
    }

    private final History history;
    private final Site site;
    private final List<Page> pages;
    private final NodeGroup nodes;
    private final LongSupplier nanos;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, MAX_IN_PROGRESS, 1, MINUTES, new SynchronousQueue<>(), new ThreadPoolExecutor.DiscardPolicy());

    ChaosClients(History history, Site site, List<Page> pages, NodeGroup nodes, LongSupplier nanos) {
        this.history = history;
        this.site = site;
        this.pages = pages;
        this.nodes = nodes;
        this.nanos = nanos;
    }

    /** One read at a time, so that cold JVMs are not overrun. */
    void warmUp() throws InterruptedException {
        for (Page page : pages) {
            for (Running node : nodes.all()) {
                read(node, page);
            }
        }
    }

    void start() {
        scheduler.scheduleAtFixedRate(this::startOperation, 0, 1_000_000 / PER_SECOND, MICROSECONDS);
    }

    /** Starts no more operations, and waits for those in progress. */
    void finish() throws InterruptedException {
        scheduler.shutdown();
        scheduler.awaitTermination(TIMEOUT.toSeconds(), SECONDS);
        threads.shutdown();
        threads.awaitTermination(2 * TIMEOUT.toSeconds(), SECONDS);
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
        threads.shutdownNow();
    }

    private void startOperation() {
        var random = ThreadLocalRandom.current();
        Running node = nodes.any(random);
        Page page = pages.get(random.nextInt(pages.size()));
        // Pages of group 1 are reached only by purges by prefix or of everything, so that their entries survive until
        // the origin fails and can be served stale.
        boolean mayChange = page.group() != 1;
        Operation operation = mayChange && random.nextInt(OPERATIONS_PER_PURGE) == 0
                ? () -> purge(node, page)
                : mayChange && random.nextInt(OPERATIONS_PER_WRITE) == 0
                        ? () -> write(node, page)
                        : () -> read(node, page);
        threads.execute(() -> {
            try {
                operation.run();
            } catch (IOException | InterruptedException | RuntimeException unexpected) {
                history.anomaly("a client failed with " + unexpected);
            }
        });
    }

    private void read(Running node, Page page) throws InterruptedException {
        var random = ThreadLocalRandom.current();
        int caller = random.nextInt(3) == 0 ? random.nextInt(1, 3) : 0;
        Read read = history.read(node.number(), page, caller, random.nextInt(3) == 0 ? "ko" : "en", nanos.getAsLong());
        Fields fields = random.nextBoolean() ? read.fields() : read.fields().add("accept-encoding", "gzip");
        try {
            HttpResponse<byte[]> response = send("GET", node, page, fields);
            Fields head = FaultyOrigin.fields(response.headers().map());
            history.add(ReadResult.whole(
                    read,
                    nanos.getAsLong(),
                    response.statusCode(),
                    served(cacheStatus(response)),
                    head,
                    decoded(response)));
        } catch (IOException broken) {
            boolean killed = !node.node().process().isAlive() || hasLeft(node);
            history.add(ReadResult.none(read, nanos.getAsLong(), killed ? ReadResult.ABANDONED : ReadResult.BROKEN));
        }
    }

    private void write(Running node, Page page) throws InterruptedException {
        List<Page> changed = ThreadLocalRandom.current().nextInt(8) == 0 ? Site.groupOf(page, pages) : List.of(page);
        Write write = history.write(node.number(), page, changed, nanos.getAsLong());
        try {
            HttpResponse<byte[]> response = send("PUT", node, page, write.fields());
            boolean confirmed = !cacheStatus(response).contains(Reason.INVALIDATION_UNCONFIRMED.token());
            history.add(write.changes(nanos.getAsLong(), response.statusCode(), confirmed));
        } catch (IOException broken) {
            history.add(write.changes(nanos.getAsLong(), ReadResult.BROKEN, false));
        }
    }

    private void purge(Running node, Page page) throws IOException, InterruptedException {
        PurgeOperation purge = PurgeOperation.draw(ThreadLocalRandom.current(), page, pages);
        String json = JSON.writeValueAsString(Map.of(
                "urls", purge.urls(),
                "prefixes", purge.prefixes(),
                "tags", purge.tags(),
                "all", purge.all(),
                "soft", purge.soft()));
        List<Running> members = nodes.all();
        long version = site.change(purge.pages());
        long beganNanos = nanos.getAsLong();
        HttpResponse<String> receipt;
        try {
            receipt = node.node().admin("POST", "/purge", json);
        } catch (IOException broken) {
            history.add(purge.changes(version, beganNanos, nanos.getAsLong(), Nodes.NONE));
            return;
        }
        Nodes confirmed =
                confirmingNodes(node, members, JSON.readTree(receipt.body()).required("missing"));
        history.add(purge.changes(version, beganNanos, nanos.getAsLong(), confirmed));
    }

    /**
     * The nodes that confirmed a purge. A receipt names a missing node by its port, so when a node was just killed, its
     * replacement on that port also counts as unconfirmed.
     */
    private Nodes confirmingNodes(Running sender, List<Running> members, JsonNode missing) {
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
        return new Nodes(confirmed, nodes.started());
    }

    /** A killed process closes its sockets a moment before it is known to be dead. */
    private boolean hasLeft(Running node) throws InterruptedException {
        Thread.sleep(500);
        return !nodes.all().contains(node);
    }

    private HttpResponse<byte[]> send(String method, Running node, Page page, Fields fields)
            throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(node.node().url() + page.path()))
                .method(method, BodyPublishers.noBody())
                .header("host", "site.test")
                .timeout(TIMEOUT);
        for (int i = 0; i < fields.size(); i++) {
            request.header(fields.name(i).lowerCase(), fields.value(i));
        }
        return http.send(request.build(), BodyHandlers.ofByteArray());
    }

    /** A body that cannot be decompressed is returned as it is, so the checker reports it as corrupt. */
    private static byte[] decoded(HttpResponse<byte[]> response) {
        if (response.headers().firstValue("content-encoding").isEmpty()) {
            return response.body();
        }
        try (var plain = new GZIPInputStream(new ByteArrayInputStream(response.body()))) {
            return plain.readAllBytes();
        } catch (IOException damaged) {
            return response.body();
        }
    }

    private static String cacheStatus(HttpResponse<?> response) {
        return response.headers().firstValue("cache-status").orElse("");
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
