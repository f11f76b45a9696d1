package dev.herdless.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.herdless.budget.BufferBudget;
import dev.herdless.config.AddressSyntax;
import dev.herdless.config.Inputs;
import dev.herdless.config.Settings;
import dev.herdless.exchange.Exchange;
import dev.herdless.exchange.Reply;
import dev.herdless.http.Body;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Syntax;
import dev.herdless.runtime.Clock;
import dev.herdless.runtime.RandomSource;
import dev.herdless.runtime.Transport;
import dev.herdless.server.Server;
import dev.herdless.server.ServerSettings;
import io.netty.channel.EventLoopGroup;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A sample origin and its clients on loopback, which take a node through its usual paths so that Java loads and compiles
 * them. The clients use plain sockets, because an HTTP library would take the compiler's time for itself.
 */
final class Rehearsal implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Rehearsal.class);
    private static final int CONNECTIONS = 16;
    private static final int KEYS = 200;
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final int BUDGET_BYTES = 16 << 20;
    private static final Body BODY = Body.of(("[" + "{\"name\":\"item\"},".repeat(70) + "{}]").getBytes(ISO_8859_1));

    /** An event loop takes 0.5 MiB of the heap. A small container on a large machine has no room for two on each core. */
    private static final int MAX_CORES = 2;

    private static final int ROUNDS = 5;

    /** Each round has twice the requests of the one before. */
    private static final int FIRST_ROUND_REQUESTS = 2000;

    /** With so little memory, entries are packed too. */
    private static final String SETTINGS = """
            listen: 127.0.0.1:0
            origin: http://%s
            memory: 4MiB
            """;

    static final String ROUTES = "routes: [{path: /timed/**, ttl: 1h}]\n";

    private static final List<String> HEADERS = List.of(
            "Accept: */*\r\n",
            "Accept: application/json, text/plain, */*\r\nAccept-Language: en-US,en;q=0.9\r\nReferer: http://localhost/\r\n",
            "Accept-Encoding: gzip, deflate\r\nConnection: keep-alive\r\nSec-Fetch-Mode: cors\r\nX-Request-Id: 1\r\n");

    record Counts(int requests, int hits) {
        @Override
        public String toString() {
            return "Rehearsed " + requests + " requests, of which " + hits + " were hits";
        }
    }

    private final EventLoopGroup loops;
    private final Server origin;
    private final byte[] response = new byte[4096];

    Rehearsal() throws IOException {
        Transport transport = Transport.best();
        loops = transport.newDaemonLoops("rehearsal", 1);
        origin = new Server(transport, loops, Rehearsal::handle, new BufferBudget(BUDGET_BYTES, 0), Clock.SYSTEM);
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try {
            origin.start(new ServerSettings(anyPort, null, List.of(), List.of(), Duration.ZERO));
        } catch (IOException | RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /**
     * Has the JIT compiler do most of its work before a load balancer sends this process its share. Nodes of the rehearsal's own
     * take the requests, so the real node's entries, figures and origins see none of them.
     *
     * <p>It uses one new node after another, with and without routes. The compiler leaves out the branches that it has not seen
     * taken, such as those of a node's first requests, and starts again on a method when one of them is.
     */
    static void run(Duration limit, BooleanSupplier stopNow) {
        long deadlineNanos = System.nanoTime() + limit.toNanos();
        BooleanSupplier goOn = () -> System.nanoTime() - deadlineNanos < 0 && !stopNow.getAsBoolean();
        int cores = Math.min(MAX_CORES, Runtime.getRuntime().availableProcessors());
        try (Rehearsal rehearsal = new Rehearsal()) {
            for (int round = 0; round < ROUNDS && goOn.getAsBoolean(); round++) {
                int requests = FIRST_ROUND_REQUESTS << round;
                String yaml = rehearsal.settings() + (round % 2 == 0 ? "" : ROUTES);
                Settings settings = new Inputs(null, Map.of(), Map.of()).read(yaml);
                try (Node node = Node.start(settings, Clock.SYSTEM, RandomSource.RANDOM, cores)) {
                    Counts counts =
                            rehearsal.send(node.server().address(), sent -> sent < requests && goOn.getAsBoolean());
                    LOG.debug("{}", counts);
                }
            }
        } catch (IOException | RuntimeException e) {
            // Netty throws an unchecked exception if it cannot create an event loop, as when descriptors run out.
            LOG.warn("The node will be slow for its first seconds, because its rehearsal failed: {}", e.toString());
        }
    }

    String originAddress() {
        return AddressSyntax.format(origin.address());
    }

    /** The YAML of a node in front of the sample origin. */
    String settings() {
        return SETTINGS.formatted(originAddress());
    }

    /** @param goOn is given the number of requests so far, before each round of them */
    Counts send(InetSocketAddress node, IntPredicate goOn) throws IOException {
        List<Socket> clients = new ArrayList<>();
        try {
            int sent = 0;
            int hits = 0;
            while (goOn.test(sent)) {
                while (clients.size() < CONNECTIONS) {
                    Socket client = new Socket(Proxy.NO_PROXY);
                    clients.add(client);
                    client.connect(node, TIMEOUT_MILLIS);
                    client.setSoTimeout(TIMEOUT_MILLIS);
                }
                for (Socket client : clients) {
                    client.getOutputStream().write(request(sent++).getBytes(ISO_8859_1));
                }
                for (Socket client : clients) {
                    hits += readHead(client).contains("herdless; hit") ? 1 : 0;
                }
                if (sent % (CONNECTIONS * CONNECTIONS) == 0) {
                    clients.remove(0).close();
                }
            }
            return new Counts(sent, hits);
        } finally {
            for (Socket client : clients) {
                client.close();
            }
        }
    }

    @Override
    public void close() {
        origin.close();
        Transport.stop(loops);
    }

    /** Mostly hits, with a few misses, writes and responses that may not be stored. */
    private static String request(int number) {
        int key = number % KEYS;
        String rest =
                " HTTP/1.1\r\nHost: localhost\r\nUser-Agent: rehearsal\r\n" + HEADERS.get(number % HEADERS.size());
        return switch (number % 97) {
            case 0, 1, 2 -> "GET /new/" + number + "?page=1&size=10" + rest + "\r\n";
            case 3 -> "GET /live/" + key + rest + "\r\n";
            case 4 -> "POST /orders" + rest + "Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}";
            default -> (key % 2 == 0 ? "GET /timed/" + key : "GET /items?id=" + key + "&page=1") + rest + "\r\n";
        };
    }

    /** Reads a whole response. Each fits into the buffer, and has a {@code Content-Length}. */
    private String readHead(Socket client) throws IOException {
        int length = 0;
        while (true) {
            int read = client.getInputStream().read(response, length, response.length - length);
            if (read <= 0) {
                throw new EOFException("a response was cut short");
            }
            length += read;
            String text = new String(response, 0, length, ISO_8859_1);
            int bodyAt = text.indexOf("\r\n\r\n") + 4;
            int lengthAt = text.indexOf("Content-Length: ") + "Content-Length: ".length();
            if (bodyAt >= 4
                    && length - bodyAt >= Syntax.number(text.substring(lengthAt, text.indexOf('\r', lengthAt)))) {
                return text.substring(0, bodyAt);
            }
        }
    }

    private static void handle(Exchange exchange) {
        if (!exchange.request().hasBody()) {
            respond(exchange);
            return;
        }
        exchange.listen(new Exchange.Listener() {
            @Override
            public void uploadEnd(Fields trailers) {
                respond(exchange);
            }

            @Override
            public void gone() {}
        });
    }

    private static void respond(Exchange exchange) {
        Fields fields = new Fields()
                .add(Header.CONTENT_TYPE, "application/json")
                .add(Header.CONTENT_LENGTH, Integer.toString(BODY.size()))
                .add(Header.ETAG, "\"1\"")
                .add(
                        Header.CACHE_CONTROL,
                        exchange.request().target().startsWith("/live/") ? "no-store" : "max-age=3600");
        exchange.reply(
                new Reply(EncodedHead.of(new ResponseHead(200, fields)), BODY, 0, BODY.size(), Reply.NO_AGE, null));
    }
}
