package dev.herdless.loadtest.chaos;

import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.Site;
import java.util.List;

/** Gives each group of pages its own kind of body. */
final class ChaosContent implements Site.Content {
    static final int MAX_BODY_BYTES = 96 * 1024;

    private record Group(int fillerBytes, boolean etag, int tricklePercent) {}

    private static final List<Group> KINDS = List.of(
            // Too small to compress, large enough to compress, and large enough that Redis stores it in segments.
            new Group(100, true, 0),
            new Group(4_000, true, 0),
            new Group(80_000, true, 0),
            // Always slow, so that every fault meets a body halfway.
            new Group(20_000, false, 100),
            new Group(2 * MAX_BODY_BYTES, true, 50));

    static final int GROUPS = KINDS.size();

    @Override
    public int maxBodyBytes() {
        return MAX_BODY_BYTES;
    }

    @Override
    public int fillerBytes(Page page, long version) {
        return KINDS.get(page.group()).fillerBytes;
    }

    @Override
    public boolean hasEtag(Page page) {
        return KINDS.get(page.group()).etag;
    }

    @Override
    public int tricklePercent(Page page) {
        return KINDS.get(page.group()).tricklePercent;
    }
}
