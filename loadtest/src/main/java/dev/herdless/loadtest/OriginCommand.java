package dev.herdless.loadtest;

import dev.herdless.loadtest.origin.SampleOrigin;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Runs the sample origin by itself. It prints its count of fetches, so that a user can see how few get past the cache.
 */
@Command(name = "origin", description = "Serves the sample origin until it is stopped.")
final class OriginCommand implements Callable<Integer> {
    @Option(names = "--listen", paramLabel = "HOST:PORT", description = "Default: ${DEFAULT-VALUE}.")
    String listen = "127.0.0.1:3000";

    @Option(names = "--delay", paramLabel = "TIME", description = "How long a response takes, such as 320ms.")
    Duration delay = Duration.ZERO;

    @Override
    public Integer call() throws InterruptedException {
        try (var origin = new SampleOrigin(address(), delay)) {
            System.out.println("The sample origin listens on " + listen + " and takes " + delay.toMillis() + " ms");
            var fetches = origin.watch("/");
            for (long reported = 0; ; Thread.sleep(1000)) {
                if (fetches.total() > reported) {
                    reported = fetches.total();
                    System.out.println("Fetches so far: " + reported + ", most at once: " + fetches.mostAtOnce());
                }
            }
        } catch (IllegalArgumentException e) {
            System.err.println("--listen takes HOST:PORT, not " + listen);
            return 2;
        } catch (IOException e) {
            System.err.println("Cannot listen on " + listen + ": " + e.getMessage());
            return 1;
        }
    }

    private InetSocketAddress address() {
        var uri = URI.create("//" + listen);
        return new InetSocketAddress(uri.getHost(), uri.getPort());
    }
}
