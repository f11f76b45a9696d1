package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.Tokens;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The nodes and servers of one test, under a prefix of its own. */
final class Nodes implements AfterEachCallback {
    final String prefix = "test" + Tokens.RANDOM.next();

    /** Long, so that a busy machine opens no breaker. */
    Duration timeout = Duration.ofSeconds(5);

    /** Long, so that a waiter that is not woken fails its test. */
    Duration lease = Duration.ofSeconds(60);

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Returns after its first attempt to join. */
    Node start(String name, String url) {
        Node node = new Node(new RedisSettings(url, prefix, timeout, lease), name);
        own(node.fleet);
        Node.result(node.fleet.firstAttempt());
        return node;
    }

    Node join(String name, String url) {
        return start(name, url).awaitUp();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
    }
}
