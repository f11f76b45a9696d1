package dev.herdless.fleet.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The strings and numbers of a reply, flattened, to be read once and in order. A nil is the empty string. */
public final class RedisReply {
    private final Queue<Object> values = new ArrayDeque<>(8);

    public boolean hasMore() {
        return !values.isEmpty();
    }

    public byte[] bytes() {
        return (byte[]) values.remove();
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    /** Lua has only doubles, so 64-bit numbers travel as strings. A nil is 0. */
    public long number() {
        if (values.element() instanceof Long) {
            return (Long) values.remove();
        }
        String digits = text();
        return digits.isEmpty() ? 0 : Long.parseLong(digits);
    }

    static final class Output extends CommandOutput<byte[], byte[], RedisReply> {
        Output() {
            super(ByteArrayCodec.INSTANCE, new RedisReply());
        }

        @Override
        public void set(@Nullable ByteBuffer bytes) {
            output.values.add(bytes == null ? new byte[0] : codec.decodeValue(bytes));
        }

        @Override
        public void set(long number) {
            output.values.add(number);
        }
    }
}
