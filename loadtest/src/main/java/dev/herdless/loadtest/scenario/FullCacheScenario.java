package dev.herdless.loadtest.scenario;

import dev.herdless.loadtest.capacity.Documents;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** A scenario that fills caches of the size that {@code --memory} gives, one at a time and each on one core. */
abstract class FullCacheScenario extends Scenario {
    FullCacheScenario(Context context) {
        super(context);
    }

    /** Herdless comes first. */
    List<Contender> contenders() {
        return Stream.concat(Contender.PRODUCTS.stream(), Stream.of(Contender.VARNISH_GZIP))
                .filter(options::wants)
                .toList();
    }

    ServerProcess start(Contender contender, int mebibytes) throws IOException, InterruptedException {
        return contender.start(rig, sized(mebibytes).yaml(Documents.ROUTES));
    }

    NodeProcess startNode() throws IOException, InterruptedException {
        return rig.node(sized(options.memoryMebibytes()).yaml(Documents.ROUTES));
    }

    /** The bytes that the node's entries stand for, per byte that they take. */
    static double compressionRatio(NodeProcess node) throws IOException, InterruptedException {
        return node.metric("herdless_memory_unpacked_bytes") / node.metric("herdless_memory_bytes");
    }

    static ServerOptions sized(int mebibytes) {
        return new ServerOptions().pinned().memoryMebibytes(mebibytes);
    }
}
