package dev.herdless.policy.route;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A tree of path segments that holds the ranks (positions in the list) of routes. All segments with a star share one
 * branch, so the tree only finds candidates, and the caller's test decides.
 */
final class PathTree {
    private final Map<String, PathTree> literal = new HashMap<>();
    private final List<Integer> ranks = new ArrayList<>(1);
    private @Nullable PathTree starred;

    /** Ranks must be added in rising order. */
    void add(PathPattern pattern, int rank) {
        PathTree branch = this;
        for (String segment : pattern.segments()) {
            branch = branch.branchFor(segment);
        }
        branch.ranks.add(rank);
    }

    /** The lowest rank that could match the path and passes the test, or {@code limit} if none below that does. */
    int first(String path, IntPredicate test, int limit) {
        return first(path, 1, test, limit);
    }

    private int first(String path, int at, IntPredicate test, int limit) {
        int best = limit;
        if (at < path.length() && (starred != null || !literal.isEmpty())) {
            int end = PathPattern.segmentEnd(path, at);
            PathTree named = literal.get(path.substring(at, end));
            best = named == null ? best : named.first(path, end + 1, test, best);
            best = starred == null ? best : starred.first(path, end + 1, test, best);
        }
        for (int i = 0; i < ranks.size() && ranks.get(i) < best; i++) {
            if (test.test(ranks.get(i))) {
                return ranks.get(i);
            }
        }
        return best;
    }

    private PathTree branchFor(String segment) {
        if (!segment.contains("*")) {
            return literal.computeIfAbsent(segment, unused -> new PathTree());
        }
        if (starred == null) {
            starred = new PathTree();
        }
        return starred;
    }
}
