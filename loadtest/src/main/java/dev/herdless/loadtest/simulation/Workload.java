package dev.herdless.loadtest.simulation;

import static java.util.stream.Collectors.toSet;

import dev.herdless.fleet.Receipt;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import dev.herdless.http.CacheStatus;
import dev.herdless.http.Reason;
import dev.herdless.loadtest.history.Callers;
import dev.herdless.loadtest.history.Change.Nodes;
import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.PurgeOperation;
import dev.herdless.loadtest.history.Read;
import dev.herdless.loadtest.history.ReadResult;
import dev.herdless.loadtest.history.Received;
import dev.herdless.loadtest.history.Site;
import dev.herdless.loadtest.history.Timings;
import dev.herdless.loadtest.history.Write;
import dev.herdless.policy.PurgeRequest;
import io.netty.handler.codec.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The clients and the operator. They record what they see in the history. */
final class Workload {
    private static final int LEAVING_ONE_IN = 16;

    private final Stage stage;
    private final World world;
    private final History history;
    private final Site site;
    private final List<Page> pages;
    private final IntSupplier nodesStarted;
    private final List<Runnable> unconfirmed = new ArrayList<>();

    Workload(Stage stage, Site site, List<Page> pages, IntSupplier nodesStarted) {
        this.stage = stage;
        this.world = stage.world();
        this.history = stage.history();
        this.site = site;
        this.pages = pages;
        this.nodesStarted = nodesStarted;
    }

    void read(FakeNode node, Page page) {
        boolean signedIn = world.oneIn(page.kind() == Page.Kind.ACCOUNT || page.kind() == Page.Kind.PERSONAL ? 2 : 10);
        int caller = Callers.draw(page, signedIn, world.random);
        String language = world.oneIn(3) ? "ko" : "en";
        Read read = history.read(
                node.number,
                page,
                caller,
                language,
                Read.Part.draw(world.random),
                Read.Pace.draw(world.random),
                world.nanos());
        HttpMethod method = HttpMethod.valueOf(read.part().method());
        node.send(method, page, read.fields(), read.pace(), leaveAfterNanos(), new FakeClient.Observer() {
            @Override
            public void whole(Received response, CacheStatus status) {
                history.add(site.result(read, response, world.nanos()));
            }

            @Override
            public void incomplete(@Nullable Received response, int status) {
                history.add(ReadResult.incomplete(read, response, world.nanos(), status));
            }
        });
    }

    void write(FakeNode node, Page page) {
        write(node, page, world.oneIn(3) ? Site.groupOf(page, pages) : List.of(page));
    }

    /** @param changed if it has more than the page, the response names their tag in {@code Cache-Group-Invalidation} */
    void write(FakeNode node, Page page, List<Page> changed) {
        Write write = history.write(node.number, page, changed, world.nanos());
        node.send(HttpMethod.PUT, page, write.fields(), Read.Pace.QUICK, leaveAfterNanos(), new FakeClient.Observer() {
            @Override
            public void whole(Received response, CacheStatus status) {
                boolean confirmed = status.reason() != Reason.INVALIDATION_UNCONFIRMED;
                history.add(write.changes(world.nanos(), response.status(), confirmed));
            }

            @Override
            public void incomplete(@Nullable Received response, int status) {
                // The node goes on waiting for the origin's response, and invalidates the page then.
                unconfirmed.add(() -> history.add(write.changes(world.nanos(), status, false)));
            }
        });
    }

    void purge(FakeNode node, Page page) {
        purge(node, PurgeOperation.draw(world.random, page, pages));
    }

    void purge(FakeNode node, PurgeOperation purge) {
        long version = site.change(purge.pages());
        long beganNanos = world.nanos();
        Runnable lost = () -> history.add(purge.changes(version, beganNanos, world.nanos(), Nodes.NONE));
        unconfirmed.add(lost);
        node.onWorker(() -> {
            Set<String> known = node.recorder.knownNodes();
            List<Heartbeat> listed = stage.redis().streams().members();
            node.cache
                    .purge(new PurgeRequest(
                            purge.urls(), purge.prefixes(), List.of(), purge.tags(), purge.all(), purge.soft()))
                    .thenAccept(receipt -> {
                        unconfirmed.remove(lost);
                        Nodes bound = bound(node, known, listed, receipt);
                        history.add(purge.changes(version, beganNanos, world.nanos(), bound));
                    });
        });
    }

    /** Records the writes and purges that never got a response. */
    void finish() {
        unconfirmed.forEach(Runnable::run);
    }

    /**
     * The sender, every node that it knew of and does not name as missing, and the nodes that start later. Promise 4 does
     * not cover a node that Redis has lost from its list before the sender was ever told of it.
     *
     * @param known the nodes that the sender had been told of when the purge began
     * @param listed the members in Redis at that time. Unless Redis loses them first, sending the purge tells the sender
     */
    private Nodes bound(FakeNode sender, Set<String> known, List<Heartbeat> listed, Receipt receipt) {
        if (receipt.missing().contains("redis")) {
            return Nodes.only(sender.number);
        }
        Set<String> names = new HashSet<>(known);
        names.add(FakeNode.name(sender.number));
        listed.stream()
                .map(Heartbeat::name)
                .filter(sender.recorder.knownNodes()::contains)
                .forEach(names::add);
        receipt.missing().forEach(names::remove);
        int started = nodesStarted.getAsInt();
        return new Nodes(
                IntStream.range(0, started)
                        .filter(node -> names.contains(FakeNode.name(node)))
                        .boxed()
                        .collect(toSet()),
                started);
    }

    private long leaveAfterNanos() {
        Timings timings = stage.timings();
        return world.oneIn(LEAVING_ONE_IN) ? 1 + world.upTo(world.oneIn(3) ? timings.ttl() : timings.promptFetch()) : 0;
    }
}
