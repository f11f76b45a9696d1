package dev.herdless.testing;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import javax.net.ServerSocketFactory;

/**
 * An origin on loopback that does what a test tells it to. It uses blocking sockets and none of the product's code.
 *
 * <p>A path is matched without the query. One that ends in {@code *} is a prefix, and the longest match wins. Any
 * other request gets 404.
 */
public final class ScriptedOrigin implements AutoCloseable {
    /**
     * Handles one request, starting just after its head. The connection then stays open for the next request, unless
     * the script closes it.
     */
    public interface Script {
        void run(ReceivedRequest request, OriginSocket exchange) throws Exception;
    }

    private final ServerSocketFactory sockets;
    private final Map<String, Script> scripts = new ConcurrentHashMap<>();
    private final List<ReceivedRequest> calls = new ArrayList<>();
    private final Map<String, Integer> callsByPath = new ConcurrentHashMap<>();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicInteger atOnce = new AtomicInteger();
    private final AtomicInteger mostAtOnce = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "scripted-origin");
        thread.setDaemon(true);
        return thread;
    });
    private InetSocketAddress address;
    private ServerSocket listener;
    private Future<?> accepting;

    /** Listens on a free port of 127.0.0.1. */
    public ScriptedOrigin() {
        this(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), ServerSocketFactory.getDefault());
    }

    public ScriptedOrigin(InetSocketAddress address, ServerSocketFactory sockets) {
        this.address = address;
        this.sockets = sockets;
        restart();
    }

    public int port() {
        return address.getPort();
    }

    public InetAddress address() {
        return address.getAddress();
    }

    public String url() {
        return "http://127.0.0.1:" + port();
    }

    public ScriptedOrigin on(String path, OriginResponse response) {
        return on(path, request -> response);
    }

    /** Reads the whole body, after a 100 if the request expects one, and then sends the handler's response. */
    public ScriptedOrigin on(String path, Function<ReceivedRequest, OriginResponse> handler) {
        return raw(path, (request, exchange) -> {
            exchange.acceptBody();
            exchange.send(handler.apply(request));
        });
    }

    /** As {@link #on}, but each request waits at the gate before its handler runs. */
    public Gate holding(String path, Function<ReceivedRequest, OriginResponse> handler) {
        Gate gate = new Gate();
        on(path, request -> {
            gate.pass();
            return handler.apply(request);
        });
        return gate;
    }

    public ScriptedOrigin raw(String path, Script script) {
        scripts.put(path, script);
        return this;
    }

    /** The requests whose heads have arrived, in that order. */
    public synchronized List<ReceivedRequest> calls() {
        return List.copyOf(calls);
    }

    public List<ReceivedRequest> calls(String path) {
        return calls().stream().filter(call -> matches(path, call.path())).toList();
    }

    /** The largest number of requests that were waiting for their response to begin at the same time. */
    public int mostAtOnce() {
        return mostAtOnce.get();
    }

    /** How many connections have been accepted so far. */
    public int connections() {
        return connections.get();
    }

    public int openConnections() {
        return open.size();
    }

    /** Closes every connection, idle or not, and keeps listening. */
    public void dropConnections() {
        open.forEach(ScriptedOrigin::closeQuietly);
    }

    /** Stops listening and closes every connection. */
    public void stop() {
        closeQuietly(listener);
        try {
            // The port is free only once the accepting thread has left the kernel.
            accepting.get();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        dropConnections();
    }

    /** Listens again on the same port, with the same scripts and records. */
    public void restart() {
        if (listener != null) {
            stop();
        }
        try {
            ServerSocket next = sockets.createServerSocket();
            next.setReuseAddress(true);
            next.bind(address, 4096);
            address = (InetSocketAddress) next.getLocalSocketAddress();
            listener = next;
            accepting = threads.submit(() -> accept(next));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        stop();
        threads.shutdownNow();
    }

    private void accept(ServerSocket from) {
        try {
            while (true) {
                Socket socket = from.accept();
                int id = connections.incrementAndGet();
                open.add(socket);
                threads.execute(() -> serve(socket, id));
            }
        } catch (IOException stopped) {
            closeQuietly(from);
        }
    }

    private void serve(Socket socket, int connection) {
        try (socket) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            while (!socket.isClosed()) {
                ReceivedRequest request = record(OriginSocket.readLine(in), OriginSocket.readLines(in), connection);
                mostAtOnce.accumulateAndGet(atOnce.incrementAndGet(), Math::max);
                OriginSocket exchange = new OriginSocket(socket, in, request, atOnce::decrementAndGet);
                try {
                    scriptFor(request.path()).run(request, exchange);
                } finally {
                    exchange.beginResponse();
                }
            }
        } catch (IOException | InterruptedException | Gate.Abandoned over) {
            // The peer has left, or the origin was stopped.
        } catch (Exception e) {
            throw new IllegalStateException("a script failed", e);
        } finally {
            open.remove(socket);
        }
    }

    private synchronized ReceivedRequest record(String requestLine, List<String> headerLines, int connection) {
        String[] words = requestLine.split(" ", 3);
        int number = callsByPath.merge(ReceivedRequest.pathOf(words[1]), 1, Integer::sum);
        ReceivedRequest request = new ReceivedRequest(words[0], words[1], headerLines, number, connection);
        calls.add(request);
        return request;
    }

    private Script scriptFor(String path) {
        Script exact = scripts.get(path);
        return exact != null
                ? exact
                : scripts.keySet().stream()
                        .filter(pattern -> matches(pattern, path))
                        .max(Comparator.comparing(String::length))
                        .map(scripts::get)
                        .orElse((request, exchange) -> {
                            exchange.acceptBody();
                            exchange.send(OriginResponse.status(404));
                        });
    }

    private static boolean matches(String pattern, String path) {
        return pattern.endsWith("*")
                ? path.startsWith(pattern.substring(0, pattern.length() - 1))
                : path.equals(pattern);
    }

    private static void closeQuietly(AutoCloseable closeable) {
        try {
            closeable.close();
        } catch (Exception alreadyBroken) {
            // A socket that fails to close is unusable anyway.
        }
    }
}
