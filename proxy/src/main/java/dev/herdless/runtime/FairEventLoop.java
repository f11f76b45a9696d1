package dev.herdless.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/**
 * An event loop that returns to its sockets after a millisecond of tasks.
 *
 * <p>A hit is served as soon as its request is read. Work in bulk, such as waking waiters and sending the next piece of a
 * large body, runs as tasks. Netty's own loop runs those for up to a second at a time, and every hit would wait for them.
 */
final class FairEventLoop extends SingleThreadIoEventLoop {
    private static final long TASK_NANOS = MILLISECONDS.toNanos(1);

    /** Reading is what creates tasks. So while this many are queued, they come first, which bounds the queue. */
    private static final int MAX_BACKLOG = 16_384;

    private FairEventLoop(IoEventLoopGroup group, Executor executor, IoHandlerFactory handlers) {
        super(group, executor, handlers);
    }

    static IoEventLoopGroup newGroup(int loops, ThreadFactory threads, IoHandlerFactory handlers) {
        return new MultiThreadIoEventLoopGroup(loops, threads, handlers) {
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory factory, Object... unused) {
                return new FairEventLoop(this, executor, factory);
            }
        };
    }

    @Override
    protected boolean runAllTasks(long usualNanos) {
        return super.runAllTasks(pendingTasks() < MAX_BACKLOG ? TASK_NANOS : usualNanos);
    }
}
