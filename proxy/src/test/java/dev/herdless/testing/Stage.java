package dev.herdless.testing;

import static org.awaitility.Awaitility.await;

import dev.herdless.cache.Cache;
import dev.herdless.cli.Node;
import dev.herdless.config.Settings;
import dev.herdless.runtime.Clock;
import dev.herdless.store.MemoryStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs real nodes on loopback in front of a {@link ScriptedOrigin}. The test controls their clock and their random
 * numbers. It gets a stage as a parameter through {@link OnEveryFleet} or {@link OnOneNode}.
 *
 * <p>A typical test starts the nodes with {@link #defaults}, scripts the {@link #origin}, sends requests and checks the
 * responses. Requests go to the nodes in turn, as from a load balancer, unless the test names a node.
 *
 * <p>Tests do not sleep. To make requests overlap, a test holds the origin's response at a {@link Gate}, sends with
 * {@link #sendAtOnce}, and calls {@link #openOnceWaiting}. To let an entry expire, it advances the {@link #clock}.
 */
public final class Stage implements AutoCloseable {
    private final StageRedis redis;
    private final int size;
    private final ScriptedOrigin origin = new ScriptedOrigin();
    private final FakeClock clock;
    private final List<Node> nodes = new CopyOnWriteArrayList<>();
    private final Queue<AutoCloseable> resources = new ConcurrentLinkedQueue<>();
    private final AtomicInteger nextNode = new AtomicInteger();
    private volatile double randomDraw = 1;
    private String yaml;

    private Stage(StageRedis redis, int size) {
        this.redis = redis;
        this.size = size;
        this.clock = redis == null ? new FakeClock() : new FakeClock(redis::age);
    }

    public static Stage oneNode() {
        return new Stage(null, 1);
    }

    public static Stage threeNodes() {
        return threeNodes(StageRedis.shared());
    }

    /** For a test that needs a Redis of its own, for example to kill or flush it. */
    public static Stage threeNodes(RedisServer server) {
        return new Stage(new StageRedis(server), 3);
    }

    /**
     * Starts the nodes. Without this call they start on first use, with default settings.
     *
     * @param settings YAML, in which {@code ${ORIGIN}} is the origin's URL. {@code listen}, {@code admin},
     *     {@code origin} and {@code redis} are added if they are missing
     */
    public Stage start(String settings) {
        if (yaml != null) {
            throw new IllegalStateException("the nodes have started already");
        }
        yaml = complete(settings);
        IntStream.range(0, size).forEach(each -> launch());
        awaitFleet();
        return this;
    }

    /** Starts the nodes with these {@code defaults}, such as {@code ttl: 10s, beta: 0}. */
    public Stage defaults(String routeSettings) {
        return start("defaults: {" + routeSettings + "}");
    }

    /** Returns the whole configuration file that {@link #start} builds from these settings. */
    public String complete(String settings) {
        Stream<String> usual = Stream.of(
                "listen: 127.0.0.1:0",
                "admin: {listen: '127.0.0.1:0'}",
                "origin: ${ORIGIN}",
                redis == null ? "redis: off" : redis.settings());
        return Stream.concat(
                        Stream.of(settings),
                        usual.filter(line -> settings.lines()
                                .noneMatch(own -> own.startsWith(line.substring(0, line.indexOf(':') + 1)))))
                .collect(Collectors.joining("\n"))
                .replace("${ORIGIN}", origin.url());
    }

    /** Gives one node other settings, as a reload does. */
    public void reload(Node node, String settings) {
        node.configure(Settings.parse(complete(settings)));
    }

    public void reload(String settings) {
        nodes().forEach(node -> reload(node, settings));
    }

    /** Starts one more node with the same settings. */
    public Node addNode() {
        nodes();
        Node node = launch();
        awaitFleet();
        return node;
    }

    public void stop(Node node) {
        nodes.remove(node);
        node.close();
    }

    public List<Node> nodes() {
        if (yaml == null) {
            start("");
        }
        return nodes;
    }

    /** The index wraps around, so that a test written for three nodes also runs on one. */
    public Node node(int index) {
        return nodes().get(index % nodes.size());
    }

    public ScriptedOrigin origin() {
        return origin;
    }

    /** Advancing this clock also ages the envelopes in Redis. Leases and {@code max_wait} run on real time. */
    public FakeClock clock() {
        return clock;
    }

    /** Fixes the random number that the nodes draw. It starts at 1, with which XFetch never refreshes early. */
    public void setRandomDraw(double draw) {
        randomDraw = draw;
    }

    /** Closes the resource when the test ends. */
    public <T extends AutoCloseable> T own(T resource) {
        resources.add(resource);
        return resource;
    }

    /** Connects to the next node in turn. */
    public Client connect() {
        return connect(node(nextNode.getAndIncrement()));
    }

    public Client connect(Node node) {
        return own(new Client(node.server().address()));
    }

    /** @param headerLines such as {@code Accept: text/html} */
    public Response get(String target, String... headerLines) {
        return send(ClientRequest.get(target, headerLines));
    }

    public Response get(Node node, String target, String... headerLines) {
        return send(node, ClientRequest.get(target, headerLines));
    }

    public Response send(ClientRequest request) {
        return send(node(nextNode.getAndIncrement()), request);
    }

    public Response send(Node node, ClientRequest request) {
        try (Client client = new Client(node.server().address())) {
            return client.exchange(request);
        }
    }

    /**
     * Sends the request to each node in turn and waits for its flights to finish. If the response is cacheable, every
     * node then has it in memory.
     */
    public List<Response> fill(String target, String... headerLines) {
        return fill(ClientRequest.get(target, headerLines));
    }

    public List<Response> fill(ClientRequest request) {
        List<Response> responses = new ArrayList<>();
        for (Node node : nodes()) {
            responses.add(send(node, request));
            settle();
        }
        return responses;
    }

    /** Sends the request on this many connections, without waiting for the responses. */
    public ClientGroup sendAtOnce(int clients, ClientRequest request) {
        return sendAtOnce(clients, index -> request);
    }

    public ClientGroup sendAtOnce(int clients, IntFunction<ClientRequest> requests) {
        return new ClientGroup(IntStream.range(0, clients)
                .mapToObj(index -> connect().send(requests.apply(index)))
                .toList());
    }

    /** Waits until exactly this many requests are waiting for another request's fetch, on any node. */
    public void awaitWaiting(int requests) {
        until(
                requests + " requests wait",
                () -> total(Cache.Stats::waiters) + (redis == null ? 0 : redis.waitingNodes()) == requests);
    }

    public void openOnceWaiting(Gate gate, int requests) {
        awaitWaiting(requests);
        gate.open();
    }

    /** Waits until no flight is running. A response can reach its client before its flight or refresh has finished. */
    public void settle() {
        until("no flight is running", () -> total(Cache.Stats::flights) == 0);
    }

    /** Also waits until no lease is held: a flight that stores nothing finishes before its lease is released. */
    public void settleFleet() {
        settle();
        until("no lease is held", () -> redis == null || redis.leases() == 0);
    }

    /** One statistic, summed over the nodes. */
    public long total(ToLongFunction<Cache.Stats> statistic) {
        return nodes.stream()
                .map(node -> node.cache().stats())
                .mapToLong(statistic)
                .sum();
    }

    /** One figure of the memory store, summed over the nodes. */
    public long stored(ToLongFunction<MemoryStore.Usage> figure) {
        return nodes.stream()
                .map(node -> node.cache().memoryUsage())
                .mapToLong(figure)
                .sum();
    }

    public static void until(String what, Callable<Boolean> condition) {
        await(what)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        origin.close();
        nodes.parallelStream().forEach(Node::close);
    }

    private Node launch() {
        try {
            Clock own = clock.shiftedBy(Duration.ofHours(1 - 7L * nodes.size()));
            Node node = Node.start(Settings.parse(yaml), own, () -> randomDraw);
            nodes.add(node);
            return node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until every node is connected to Redis and sees the others. Returns at once if Redis is not running. */
    public void awaitFleet() {
        if (redis != null && redis.isRunning()) {
            until(
                    "the nodes see each other",
                    () -> nodes.stream()
                            .map(Node::fleet)
                            .allMatch(fleet -> fleet.status().redis().up() && fleet.liveNodes() >= nodes.size()));
        }
    }
}
