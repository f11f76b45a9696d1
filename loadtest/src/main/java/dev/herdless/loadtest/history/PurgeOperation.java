package dev.herdless.loadtest.history;

import java.util.List;
import java.util.random.RandomGenerator;

/** An operator's purge, and the pages that it matches. */
public record PurgeOperation(
        List<String> urls, List<String> prefixes, List<String> tags, boolean all, boolean soft, List<Page> pages) {

    /** A random purge by URL, prefix, tag or of everything, which matches at least this page. */
    public static PurgeOperation draw(RandomGenerator random, Page page, List<Page> site) {
        boolean soft = random.nextInt(5) == 0;
        List<String> none = List.of();
        return switch (random.nextInt(8)) {
            case 0 -> new PurgeOperation(none, none, none, true, soft, site);
            case 1 ->
                new PurgeOperation(
                        none,
                        List.of(page.folder()),
                        none,
                        false,
                        soft,
                        site.stream()
                                .filter(other -> other.folder().equals(page.folder()))
                                .toList());
            case 2, 3, 4 -> byTag(page, site, soft);
            default -> byUrl(page, soft);
        };
    }

    public static PurgeOperation byUrl(Page page, boolean soft) {
        return new PurgeOperation(List.of(page.path()), List.of(), List.of(), false, soft, List.of(page));
    }

    public static PurgeOperation byTag(Page page, List<Page> site, boolean soft) {
        return new PurgeOperation(List.of(), List.of(), List.of(page.tag()), false, soft, Site.groupOf(page, site));
    }

    public List<Change> changes(long version, long beganNanos, long endedNanos, Change.Nodes bound) {
        Change.Kind kind = soft ? Change.Kind.SOFT_PURGE : Change.Kind.PURGE;
        return pages.stream()
                .map(page -> new Change(page, kind, version, beganNanos, endedNanos, bound))
                .toList();
    }
}
