package dev.herdless.cli;

import java.lang.reflect.Proxy;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.slf4j.LoggerFactory;

/** The signals that a node handles. A shutdown hook could neither tell them apart nor exit with 0. */
enum Signal {
    HUP,
    INT,
    TERM;

    /** From now on they arrive in the queue, instead of ending the process. Each is queued at most once. */
    static BlockingQueue<Signal> intercept() {
        BlockingQueue<Signal> arrived = new LinkedBlockingQueue<>();
        for (Signal signal : values()) {
            try {
                signal.handleWith(() -> {
                    if (!arrived.contains(signal)) {
                        arrived.add(signal);
                    }
                });
            } catch (ReflectiveOperationException e) {
                LoggerFactory.getLogger(Signal.class).warn("SIG{} cannot be handled on this system", signal);
            }
        }
        return arrived;
    }

    /**
     * Uses reflection: {@code sun.misc.Signal} is the JDK's only API for this, and naming it gives a compiler warning
     * that cannot be suppressed.
     */
    private void handleWith(Runnable action) throws ReflectiveOperationException {
        Class<?> signalType = Class.forName("sun.misc.Signal");
        Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
        // The JDK calls nothing on a handler but its one method.
        Object handler = Proxy.newProxyInstance(
                Signal.class.getClassLoader(), new Class<?>[] {handlerType}, (proxy, method, arguments) -> {
                    action.run();
                    return proxy;
                });
        signalType
                .getMethod("handle", signalType, handlerType)
                .invoke(null, signalType.getConstructor(String.class).newInstance(name()), handler);
    }
}
