package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.PurgeOperation;
import java.util.List;

/**
 * A period in which one page is invalidated at a steady rate, more often than it can be fetched, while all nodes read
 * it. Every fetch is then invalidated before it ends. A history's scattered writes and purges almost never keep that up
 * for long. The history's other reads, changes and faults go on meanwhile.
 */
final class Burst {
    /** How the page is invalidated. */
    enum Kind {
        WRITES,
        /** Writes to another page, whose responses name the tag of both in {@code Cache-Group-Invalidation}. */
        GROUP_WRITES,
        URL_PURGES,
        TAG_PURGES,
        /** Writes and purges of every kind, soft ones too. */
        MIXED
    }

    /** In fetch times. Even the shortest burst outlasts the wait that a read is allowed. */
    private static final int MIN_LENGTH = 8;

    /** In fetch times. The longest bursts outlast a strict route's {@code max_wait}. */
    private static final int MAX_LENGTH = 40;

    private final World world;
    private final Kind kind;
    private final Workload workload;
    private final List<Page> pages;
    private final Page page;
    private final List<FakeNode> nodes;
    private final long fetchNanos;

    /**
     * @param pages the first is read; {@link Kind#GROUP_WRITES} needs a second with the same tag
     * @param nodes the simulation's own list, in which a node that is killed is replaced
     */
    Burst(Stage stage, Kind kind, Workload workload, List<Page> pages, List<FakeNode> nodes) {
        this.world = stage.world();
        this.kind = kind;
        this.workload = workload;
        this.pages = pages;
        this.page = pages.get(0);
        this.nodes = nodes;
        this.fetchNanos = stage.timings().promptFetch().toNanos();
    }

    void start() {
        long lengthNanos = world.random.nextLong(MIN_LENGTH * fetchNanos, MAX_LENGTH * fetchNanos);
        long changeGapNanos = world.random.nextLong(fetchNanos / 4, fetchNanos * 9 / 10);
        for (long atNanos = 0; atNanos < lengthNanos; atNanos += changeGapNanos) {
            world.outside.after(atNanos, () -> invalidate(anyNode()));
        }
        // About five reads in a fetch time, so that the nodes compete for the lease and flights have waiters.
        for (long atNanos = 0; atNanos < lengthNanos; atNanos += world.random.nextLong(fetchNanos * 2 / 5)) {
            world.outside.after(atNanos, () -> workload.read(anyNode(), page));
        }
    }

    private void invalidate(FakeNode node) {
        switch (kind) {
            case WRITES -> workload.write(node, page, List.of(page));
            case GROUP_WRITES -> workload.write(node, pages.get(1), pages);
            case URL_PURGES -> workload.purge(node, PurgeOperation.byUrl(page, false));
            case TAG_PURGES -> workload.purge(node, PurgeOperation.byTag(page, pages, false));
            case MIXED -> {
                if (world.oneIn(2)) {
                    workload.write(node, page);
                } else {
                    workload.purge(node, page);
                }
            }
        }
    }

    private FakeNode anyNode() {
        return nodes.get(world.random.nextInt(nodes.size()));
    }
}
