package dev.herdless.fleet.redis;

import dev.herdless.http.Digest;
import dev.herdless.policy.RouteOverride;
import dev.herdless.store.Purge;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one node tells all others, as an entry of a stream. */
sealed interface Notice {
    int VERSION = 1;

    void writeTo(ByteBuf out);

    /** Whether envelopes must be held against it, so that it goes into the broad stream. */
    default boolean isBroad() {
        return false;
    }

    /**
     * Whether a node that writes format 1 takes it to mean the same. Such a node spells resources and reads tags in
     * another way, so a purge that crosses between the formats is applied as far as it can be, but not confirmed.
     */
    default boolean isSameInFormat1() {
        return true;
    }

    default byte[] toBytes() {
        return BinaryFormat.write(VERSION, 64, this::writeTo);
    }

    /** Null if the bytes are damaged, or of another version. */
    static @Nullable Notice read(byte[] bytes) {
        return BinaryFormat.read(VERSION, bytes, in -> switch (in.readByte()) {
            case 'P' -> Purged.read(in);
            case 'S' -> new Superseded(BinaryFormat.readDigest(in), BinaryFormat.readDigest(in), in.readLong());
            case 'O' -> Overridden.of(BinaryFormat.readText(in), BinaryFormat.readText(in), in.readLong());
            default -> throw new IllegalArgumentException("unknown kind of notice");
        });
    }

    record Purged(Purge purge) implements Notice {
        @Override
        public boolean isBroad() {
            return purge.isBroad();
        }

        @Override
        public boolean isSameInFormat1() {
            return purge.all();
        }

        @Override
        public void writeTo(ByteBuf out) {
            BinaryFormat.writeList(out.writeByte('P'), purge.resources(), BinaryFormat::writeDigest);
            BinaryFormat.writeList(
                    out,
                    purge.prefixes(),
                    (to, prefix) -> BinaryFormat.writeDigest(to.writeInt(prefix.length()), prefix.digest()));
            BinaryFormat.writeList(out, purge.tags(), BinaryFormat::writeText);
            out.writeBoolean(purge.all()).writeBoolean(purge.soft());
        }

        private static Purged read(ByteBuf in) {
            return new Purged(new Purge(
                    Set.copyOf(BinaryFormat.readList(in, BinaryFormat::readDigest)),
                    Set.copyOf(BinaryFormat.readList(in, Purged::readPrefix)),
                    Set.copyOf(BinaryFormat.readList(in, BinaryFormat::readText)),
                    in.readBoolean(),
                    in.readBoolean()));
        }

        private static Purge.Prefix readPrefix(ByteBuf in) {
            int length = in.readInt();
            BinaryFormat.require(length >= 0);
            return new Purge.Prefix(length, BinaryFormat.readDigest(in));
        }
    }

    record Superseded(Digest resource, Digest key, long envelopeId) implements Notice {
        @Override
        public void writeTo(ByteBuf out) {
            BinaryFormat.writeDigest(out.writeByte('S'), resource);
            BinaryFormat.writeDigest(out, key);
            out.writeLong(envelopeId);
        }
    }

    record Overridden(RouteOverride override) implements Notice {
        static Overridden of(String route, String mode, long millis) {
            return new Overridden(
                    new RouteOverride(route, RouteOverride.Mode.valueOf(mode), Duration.ofMillis(millis)));
        }

        /** What is left of it. One that has lapsed still ends the override that it replaced. */
        RouteOverride after(long millis) {
            long leftMillis = override.duration().toMillis() - millis;
            return leftMillis > 0
                    ? new RouteOverride(override.route(), override.mode(), Duration.ofMillis(leftMillis))
                    : new RouteOverride(override.route(), RouteOverride.Mode.OFF, Duration.ZERO);
        }

        @Override
        public void writeTo(ByteBuf out) {
            BinaryFormat.writeText(out.writeByte('O'), override.route());
            BinaryFormat.writeText(out, override.mode().name());
            out.writeLong(override.duration().toMillis());
        }
    }
}
