package dev.herdless.testing;

import java.util.List;

/** Real Redis processes on free loopback ports: one, or a Sentinel or Cluster group. */
public interface RedisSetup extends AutoCloseable {
    String url();

    List<RedisServer> masters();

    @Override
    void close();
}
