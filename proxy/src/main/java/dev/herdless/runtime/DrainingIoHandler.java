package dev.herdless.runtime;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import java.util.concurrent.CompletableFuture;

/**
 * Wraps Netty's io_uring handler to make its shutdown safe.
 *
 * <p>The handler always has a read in progress on its wake-up descriptor. At shutdown, Netty 4.2.21 frees the buffer of
 * that read without waiting for the kernel, which corrupts the native heap. It does wait if a wake-up is pending, so
 * {@link #destroy} sends one first.
 */
record DrainingIoHandler(IoHandler ring) implements IoHandler {
    static IoHandlerFactory around(IoHandlerFactory rings) {
        return executor -> new DrainingIoHandler(rings.newHandler(executor));
    }

    @Override
    public void destroy() {
        // Use another thread, because Netty ignores a wake-up from the loop's own.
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
