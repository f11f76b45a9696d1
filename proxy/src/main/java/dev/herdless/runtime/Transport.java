package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueDatagramChannel;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringDatagramChannel;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringIoHandlerConfig;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.function.Predicate;

/** One of the kernel's ways to do network I/O, with the channel types that go with it. */
public record Transport(
        String name,
        IoHandlerFactory handlers,
        ChannelFactory<ServerChannel> listeners,
        ChannelFactory<SocketChannel> sockets,
        ChannelFactory<DatagramChannel> datagrams) {

    private static final int RING_ENTRIES = 1024;

    /** The fastest transport that this machine has, unless {@code -Dherdless.transport} names another. */
    public static Transport best() {
        return named(System.getProperty("herdless.transport", ""));
    }

    /** The transport of this name, or NIO if this machine lacks it. An empty name selects the fastest. */
    public static Transport named(String wanted) {
        Predicate<String> allowed = name -> wanted.isEmpty() || wanted.equals(name);
        if (allowed.test("io_uring") && IoUring.isAvailable()) {
            return new Transport(
                    "io_uring",
                    DrainingIoHandler.around(IoUringIoHandler.newFactory(ringConfig())),
                    IoUringServerSocketChannel::new,
                    IoUringSocketChannel::new,
                    IoUringDatagramChannel::new);
        }
        if (allowed.test("epoll") && Epoll.isAvailable()) {
            return new Transport(
                    "epoll",
                    EpollIoHandler.newFactory(),
                    EpollServerSocketChannel::new,
                    EpollSocketChannel::new,
                    EpollDatagramChannel::new);
        }
        if (allowed.test("kqueue") && KQueue.isAvailable()) {
            return new Transport(
                    "kqueue",
                    KQueueIoHandler.newFactory(),
                    KQueueServerSocketChannel::new,
                    KQueueSocketChannel::new,
                    KQueueDatagramChannel::new);
        }
        return nio();
    }

    /** The JDK's own, which every machine has. */
    public static Transport nio() {
        return new Transport(
                "nio",
                NioIoHandler.newFactory(),
                NioServerSocketChannel::new,
                NioSocketChannel::new,
                NioDatagramChannel::new);
    }

    /**
     * No provided-buffer ring is configured. It would save 2%, but its multishot read continues after a connection is
     * paused, so each slow client could pile up megabytes.
     */
    private static IoUringIoHandlerConfig ringConfig() {
        return new IoUringIoHandlerConfig().setRingSize(RING_ENTRIES).setCqSize(8 * RING_ENTRIES);
    }

    /**
     * Shuts the loops down, and waits for at most three seconds. Netty stops an io_uring loop by waiting for all
     * submitted operations, which never ends if a closing channel left a poll behind. By then the loop has no work
     * left.
     */
    public static void stop(EventLoopGroup loops) {
        loops.shutdownGracefully(0, 2, SECONDS).awaitUninterruptibly(3, SECONDS);
    }

    public EventLoopGroup newLoops(String threadName, int threads) {
        return FairEventLoop.newGroup(threads, new DefaultThreadFactory(threadName), handlers);
    }

    /** Like {@link #newLoops}, but the threads do not keep the JVM alive. */
    public EventLoopGroup newDaemonLoops(String threadName, int threads) {
        return FairEventLoop.newGroup(threads, new DefaultThreadFactory(threadName, true), handlers);
    }
}
