package dev.herdless.fleet.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;

/** One command, to be sent once. */
final class RedisCommand {
    private final CommandType type;
    private final CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    private final String key;
    private boolean patient;

    private RedisCommand(CommandType type, String key) {
        this.type = type;
        this.key = key;
    }

    static RedisCommand of(CommandType type, String key) {
        return near(key, type).with(key);
    }

    /** For the shard of a key that is not among its arguments. */
    static RedisCommand near(String key, CommandType type) {
        return new RedisCommand(type, key);
    }

    static RedisCommand keyless(CommandType type) {
        return new RedisCommand(type, "");
    }

    static RedisCommand script(Script script, List<String> keys) {
        RedisCommand query = new RedisCommand(CommandType.EVALSHA, keys.isEmpty() ? "" : keys.get(0))
                .with(script.sha1())
                .with(keys.size());
        keys.forEach(query::with);
        return query;
    }

    RedisCommand with(byte[] argument) {
        arguments.add(argument);
        return this;
    }

    RedisCommand with(String argument) {
        return with(argument.getBytes(UTF_8));
    }

    RedisCommand with(long argument) {
        arguments.add(argument);
        return this;
    }

    RedisCommand with(boolean argument) {
        return with(argument ? 1 : 0);
    }

    /** For what no client waits on: it passes an open breaker, and fails only with its connection. */
    RedisCommand patient() {
        patient = true;
        return this;
    }

    boolean isPatient() {
        return patient;
    }

    /** The key that decides its shard. */
    String key() {
        return key;
    }

    AsyncCommand<byte[], byte[], RedisReply> toCommand() {
        return new AsyncCommand<>(new Command<>(type, new RedisReply.Output(), arguments));
    }
}
