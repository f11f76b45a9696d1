package dev.herdless.store.packed;

import io.netty.util.concurrent.FastThreadLocal;

/** An array for each thread to reuse. What is written to it is valid until that thread asks for it again. */
final class Scratch {
    private static final int MAX_KEPT_BYTES = 64 * 1024;

    private final FastThreadLocal<byte[]> arrays = new FastThreadLocal<>() {
        @Override
        protected byte[] initialValue() {
            return new byte[MAX_KEPT_BYTES];
        }
    };

    byte[] atLeast(int bytes) {
        return bytes <= MAX_KEPT_BYTES ? arrays.get() : new byte[bytes];
    }
}
