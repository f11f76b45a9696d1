package dev.herdless.runtime;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import java.util.concurrent.CompletableFuture;

/**
 * Netty's io_uring handler, made safe to shut down. It always has a read of its wake-up descriptor under way. Netty
 * 4.2.21 frees that read's buffer without waiting for the kernel, which corrupts the native heap, unless a wake-up is
 * pending: then it waits. So one is made pending.
 */
record DrainingIoHandler(IoHandler ring) implements IoHandler {
    static IoHandlerFactory around(IoHandlerFactory rings) {
        return executor -> new DrainingIoHandler(rings.newHandler(executor));
    }

    @Override
    public void destroy() {
        // A wake-up from the loop's own thread is ignored.
        CompletableFuture.runAsync(ring::wakeup, task -> new Thread(task).start())
                .join();
        ring.destroy();
    }

    @Override
    public void initialize() {
        ring.initialize();
    }

    @Override
    public int run(IoHandlerContext context) {
        return ring.run(context);
    }

    @Override
    public void prepareToDestroy() {
        ring.prepareToDestroy();
    }

    @Override
    public IoRegistration register(IoHandle handle) throws Exception {
        return ring.register(handle);
    }

    @Override
    public void wakeup() {
        ring.wakeup();
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return ring.isCompatible(handleType);
    }
}
