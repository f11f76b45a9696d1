package dev.herdless.loadtest.history;

import dev.herdless.http.Fields;
import dev.herdless.loadtest.history.Change.Nodes;
import java.util.List;

/**
 * A client's PUT. It changes one page, or the page's whole group if the response is to carry
 * {@code Cache-Group-Invalidation}.
 */
public final class Write {
    final int id;
    final int node;
    final Page page;
    final List<Page> changed;
    final long beganNanos;

    /** 0 until the origin has applied it. */
    volatile long version;

    Write(int id, int node, Page page, List<Page> changed, long beganNanos) {
        this.id = id;
        this.node = node;
        this.page = page;
        this.changed = changed;
        this.beganNanos = beganNanos;
    }

    public Fields fields() {
        return new Fields().add(Read.ID_FIELD, Integer.toString(id));
    }

    /**
     * @param status as in {@link ReadResult}
     * @param confirmed false if {@code Cache-Status} says that Redis did not confirm it
     */
    public List<Change> changes(long endedNanos, int status, boolean confirmed) {
        return changed.stream()
                .map(each -> new Change(
                        each, Change.Kind.WRITE, version, beganNanos, endedNanos, bound(each, status, confirmed)))
                .toList();
    }

    /**
     * The nodes on which this write has certainly invalidated the page. That is every node only between strict routes,
     * since only they wait for the fleet to confirm a write and report whether it did.
     */
    private Nodes bound(Page each, int status, boolean confirmed) {
        boolean invalidated = status == 200 || (status > 0 && page.isStrict() && each.equals(page));
        if (!invalidated) {
            return Nodes.NONE;
        }
        return confirmed && page.isStrict() && each.isStrict() ? Nodes.ALL : Nodes.only(node);
    }
}
