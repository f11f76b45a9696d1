package dev.herdless.testing;

import static org.awaitility.Awaitility.await;

import dev.herdless.cache.Cache;
import dev.herdless.cli.Node;
import dev.herdless.config.Settings;
import dev.herdless.runtime.Clock;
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
 * Real nodes on loopback in front of a {@link ScriptedOrigin}, with time and chance in the test's hands. A test gets
 * one as a parameter through {@link OnEveryFleet} or {@link OnOneNode}. Requests go to the nodes in turn, as from a
 * load balancer, unless the test names a node.
 */
public final class Stage implements AutoCloseable {
    private final StageRedis redis;
    private final int size;
    private final ScriptedOrigin origin = new ScriptedOrigin();
    private final FakeClock clock;
    private final List<Node> nodes = new CopyOnWriteArrayList<>();
    private final Queue<AutoCloseable> props = new ConcurrentLinkedQueue<>();
    private final AtomicInteger turn = new AtomicInteger();
    private volatile double chance = 1;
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

    /** For a test that does something to its Redis. */
    public static Stage threeNodes(RedisServer server) {
        return new Stage(new StageRedis(server), 3);
    }

    /**
     * Starts the nodes. Without this call they start on first use, with default settings.
     *
     * @param settings YAML, in which {@code ${ORIGIN}} is the origin's URL. {@code listen}, {@code admin}, {@code origin}
     *     and {@code redis} are added where it lacks them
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

    /** The whole file that {@link #start} makes of these settings. */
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

    /** Starts one more, with the same settings. */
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

    /** Counts round, so that a test may name three nodes where there is one. */
    public Node node(int index) {
        return nodes().get(index % nodes.size());
    }

    public ScriptedOrigin origin() {
        return origin;
    }

    /** Moving it ages the envelopes in Redis too. Leases and {@code max_wait} run on real time. */
    public FakeClock clock() {
        return clock;
    }

    /** What every draw gives from now on. At first it is 1, with which XFetch's formula never refreshes early. */
    public void setRandomDraw(double draw) {
        chance = draw;
    }

    /** Closes it when the test ends. */
    public <T extends AutoCloseable> T own(T prop) {
        props.add(prop);
        return prop;
    }

    /** To the node whose turn it is. */
    public Client connect() {
        return connect(node(turn.getAndIncrement()));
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

    public Response send(ClientRequest ask) {
        return send(node(turn.getAndIncrement()), ask);
    }

    public Response send(Node node, ClientRequest ask) {
        try (Client client = new Client(node.server().address())) {
            return client.exchange(ask);
        }
    }

    /** Asks each node in turn and lets its flights end, so that each holds what can be held. */
    public List<Response> fill(String target, String... headerLines) {
        return fill(ClientRequest.get(target, headerLines));
    }

    public List<Response> fill(ClientRequest ask) {
        List<Response> responses = new ArrayList<>();
        for (Node node : nodes()) {
            responses.add(send(node, ask));
            settle();
        }
        return responses;
    }

    /** This many clients ask at once. It does not wait for their answers. */
    public ClientGroup sendAtOnce(int clients, ClientRequest ask) {
        return sendAtOnce(clients, index -> ask);
    }

    public ClientGroup sendAtOnce(int clients, IntFunction<ClientRequest> asks) {
        return new ClientGroup(IntStream.range(0, clients)
                .mapToObj(index -> connect().send(asks.apply(index)))
                .toList());
    }

    /** Until exactly this many requests wait for another's fetch, on whichever node that runs. */
    public void awaitWaiting(int requests) {
        until(
                requests + " requests wait",
                () -> total(Cache.Stats::waiters) + (redis == null ? 0 : redis.waitingNodes()) == requests);
    }

    public void openOnceWaiting(Gate gate, int requests) {
        awaitWaiting(requests);
        gate.open();
    }

    /** Until no flight is under way. An answer can reach its client before its flight, or its refresh, has ended. */
    public void settle() {
        until("no flight is under way", () -> total(Cache.Stats::flights) == 0);
    }

    /** A flight that stores nothing ends before Redis has heard of it. */
    public void settleFleet() {
        settle();
        until("no lease is held", () -> redis == null || redis.leases() == 0);
    }

    /** Summed over the nodes. */
    public long total(ToLongFunction<Cache.Stats> figure) {
        return nodes.stream()
                .map(node -> node.cache().stats())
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
        for (AutoCloseable prop : props) {
            prop.close();
        }
        origin.close();
        nodes.parallelStream().forEach(Node::close);
    }

    private Node launch() {
        try {
            Clock own = clock.shiftedBy(Duration.ofHours(1 - 7L * nodes.size()));
            Node node = Node.start(Settings.parse(yaml), own, () -> chance);
            nodes.add(node);
            return node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Until every node shares through Redis and knows of the others, if Redis runs. */
    public void awaitFleet() {
        if (redis != null && redis.isRunning()) {
            until(
                    "the nodes have met",
                    () -> nodes.stream()
                            .map(Node::fleet)
                            .allMatch(fleet -> fleet.status().redis().up() && fleet.liveNodes() >= nodes.size()));
        }
    }
}
