package dev.herdless.loadtest.load;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.herdless.runtime.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends one {@link Load}, open-loop: a request is due at a time fixed in advance and its latency counts from then, so a
 * server that stalls is charged for every request that it holds up. Nothing is retried.
 *
 * <p>All state belongs to one event loop.
 */
public final class LoadGenerator {
    /** The same for every port, so that the nodes of a fleet see the same URLs. */
    public static final String HOST = "api.example.com";

    /** Epoll where there is one, because NIO's timers are no finer than a millisecond. */
    private static final Transport TRANSPORT = Transport.named("epoll");

    // Assigned in turn, so that concurrent loads do not delay each other.
    private static final EventLoopGroup LOOPS = TRANSPORT.newDaemonLoops("generator", 4);
    private static final int MAX_BODY_BYTES = 32 << 20;

    private final EventLoop loop = LOOPS.next();
    private final Load load;
    private final List<Pool> pools;
    private final LoadResult counts = new LoadResult();
    private final CompletableFuture<LoadResult> result = new CompletableFuture<>();
    private long startNanos;
    private long issued;
    private long completed;
    private boolean issuing = true;

    private record Call(LoadRequest request, long dueNanos) {}

    private LoadGenerator(Load load) {
        this.load = load;
        pools = load.ports.stream().map(Pool::new).toList();
    }

    public static LoadGenerator start(Load load) {
        var generator = new LoadGenerator(load);
        generator.loop.execute(() -> {
            generator.startNanos = System.nanoTime();
            generator.issueDue();
        });
        return generator;
    }

    public static LoadResult run(Load load) {
        return start(load).result().join();
    }

    /** The counts so far. */
    public LoadResult counts() {
        return counts;
    }

    public CompletableFuture<LoadResult> result() {
        return result;
    }

    /** Ends the schedule early, and waits for the requests in progress. */
    public LoadResult stop() {
        loop.execute(this::stopIssuing);
        return result.join();
    }

    private void issueDue() {
        long nowNanos = System.nanoTime();
        while (issuing && issued < load.count) {
            long dueNanos = startNanos + (long) (issued * load.gapNanos);
            if (dueNanos - nowNanos > 0) {
                loop.schedule(this::issueDue, dueNanos - System.nanoTime(), NANOSECONDS);
                return;
            }
            counts.lagNanos().add((double) (nowNanos - dueNanos));
            long number = issued++;
            pools.get((int) (number % pools.size())).submit(new Call(load.requests.apply(number), dueNanos));
        }
        stopIssuing();
    }

    private void stopIssuing() {
        issuing = false;
        var deadline = loop.schedule(this::finish, load.timeout.toNanos(), NANOSECONDS);
        result.thenRun(() -> deadline.cancel(false));
        countCompleted(0);
    }

    private void countCompleted(int requests) {
        completed += requests;
        if (!issuing && completed == issued) {
            finish();
        }
    }

    private void finish() {
        if (result.isDone()) {
            return;
        }
        if (completed < issued) {
            counts.fail("no response in time", issued - completed);
        }
        pools.forEach(Pool::close);
        result.complete(counts);
    }

    private void record(TimedResponse response) {
        if (load.check.test(response)) {
            load.listener.accept(response);
            counts.latencyNanos().add((double) response.latencyNanos());
        } else {
            counts.fail(response.status() == 200 ? "wrong response" : "status " + response.status(), 1);
        }
    }

    /** The connections to one port, and the calls that wait for one. */
    private final class Pool {
        private final int port;
        private final Set<Connection> open = new HashSet<>();
        private final Deque<Connection> idle = new ArrayDeque<>();
        private final Deque<Call> waiting = new ArrayDeque<>();

        Pool(int port) {
            this.port = port;
        }

        void submit(Call call) {
            waiting.add(call);
            dispatch();
        }

        void dispatch() {
            while (!waiting.isEmpty() && !idle.isEmpty()) {
                idle.pop().send(waiting.remove());
            }
            while (!waiting.isEmpty() && open.size() < load.connectionsPerPort) {
                new Connection(this).connect(waiting.remove());
            }
        }

        void close() {
            waiting.clear();
            List.copyOf(open).forEach(Connection::abandon);
        }
    }

    private final class Connection extends SimpleChannelInboundHandler<FullHttpResponse> {
        private final Pool pool;
        private @Nullable Channel channel;
        private @Nullable Call call;
        private long sentNanos;

        Connection(Pool pool) {
            this.pool = pool;
        }

        void connect(Call first) {
            call = first;
            pool.open.add(this);
            ChannelFuture connecting = new Bootstrap()
                    .group(loop)
                    .channelFactory(TRANSPORT.sockets())
                    .handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel fresh) {
                            fresh.pipeline()
                                    .addLast(new HttpResponseDecoder(
                                            new HttpDecoderConfig().setMaxChunkSize(MAX_BODY_BYTES)))
                                    .addLast(new HttpObjectAggregator(MAX_BODY_BYTES))
                                    .addLast(Connection.this);
                        }
                    })
                    .connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), pool.port));
            channel = connecting.channel();
            connecting.addListener(done -> {
                if (done.isSuccess()) {
                    send(first);
                } else {
                    // Deferred, because a port that refuses at once would otherwise recurse through every waiting call.
                    loop.execute(() -> drop("cannot connect"));
                }
            });
        }

        void send(Call next) {
            call = next;
            sentNanos = System.nanoTime();
            if (channel != null) {
                channel.writeAndFlush(
                        ByteBufUtil.writeAscii(channel.alloc(), next.request().encode(HOST)), channel.voidPromise());
            }
        }

        void abandon() {
            call = null;
            pool.open.remove(this);
            pool.idle.remove(this);
            if (channel != null) {
                channel.close();
            }
        }

        private void drop(String cause) {
            boolean busy = call != null;
            abandon();
            if (busy) {
                counts.fail(cause, 1);
                countCompleted(1);
            }
            pool.dispatch();
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            if (call == null || response.decoderResult().isFailure()) {
                drop("malformed response");
                return;
            }
            record(new TimedResponse(
                    call.request(),
                    pool.port,
                    call.dueNanos(),
                    sentNanos,
                    System.nanoTime(),
                    response.status().code(),
                    response.headers(),
                    ByteBuffer.wrap(ByteBufUtil.getBytes(response.content()))));
            call = null;
            if (HttpUtil.isKeepAlive(response)) {
                pool.idle.push(this);
            } else {
                abandon();
            }
            countCompleted(1);
            pool.dispatch();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            drop("connection closed");
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            drop(cause.getClass().getSimpleName());
        }
    }
}
