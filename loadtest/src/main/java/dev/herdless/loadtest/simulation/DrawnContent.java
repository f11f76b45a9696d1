package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.Page;
import dev.herdless.loadtest.history.Site;

/**
 * The bodies of one history.
 *
 * @param largeBytes the filler of every second version. The others are small
 */
record DrawnContent(int largeBytes, boolean etags, int trickling) implements Site.Content {
    static final int MAX_BODY_BYTES = 1024;

    private static final int SMALL_BYTES = 100;
    private static final int OVER_LIMIT_BYTES = 2 * MAX_BODY_BYTES;

    /** More than a node reads ahead of its fastest client, so that the origin is paused. */
    private static final int OVER_READ_AHEAD_BYTES = 200 * 1024;

    /** More than the window of a body that is not kept, so that a client can be left behind. Such a history is slow. */
    private static final int OVER_WINDOW_BYTES = 5 << 20;

    static DrawnContent draw(World world) {
        int draw = world.random.nextInt(1000);
        int largeBytes = draw < 1
                ? OVER_WINDOW_BYTES
                : draw < 15 ? OVER_READ_AHEAD_BYTES : draw < 120 ? OVER_LIMIT_BYTES : SMALL_BYTES;
        return new DrawnContent(largeBytes, !world.oneIn(3), world.oneIn(2) ? 0 : world.oneIn(2) ? 30 : 100);
    }

    @Override
    public int maxBodyBytes() {
        return MAX_BODY_BYTES;
    }

    @Override
    public int fillerBytes(Page page, long version) {
        return version % 2 == 0 ? largeBytes : SMALL_BYTES;
    }

    @Override
    public boolean hasEtag(Page page) {
        return etags;
    }

    @Override
    public int tricklePercent(Page page) {
        return trickling;
    }
}
