package dev.herdless.fleet.redis;

import dev.herdless.fleet.protocol.FleetStore.Confirmation;
import dev.herdless.fleet.protocol.Notice;
import dev.herdless.http.Syntax;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.BinaryFormat;
import dev.herdless.store.Purge;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The binary format of a {@link Notice}, and the text of the message that confirms one. */
final class NoticeCodec {
    private static final int VERSION = 1;

    /** {@code purged_since_format_1.lua} looks for this byte too. */
    private static final byte PURGED = 'P';

    private static final byte SUPERSEDED = 'S';
    private static final byte OVERRIDDEN = 'O';

    /** Ends a confirmation, unless its sender or its receiver writes format 1. */
    private static final String FORMAT_2_SUFFIX = " 2";

    private NoticeCodec() {}

    static byte[] encode(Notice notice) {
        return BinaryFormat.write(VERSION, 64, out -> {
            if (notice instanceof Notice.Purged purged) {
                writePurge(out.writeByte(PURGED), purged.purge());
            } else if (notice instanceof Notice.Superseded superseded) {
                BinaryFormat.writeDigest(out.writeByte(SUPERSEDED), superseded.resource());
                BinaryFormat.writeDigest(out, superseded.key());
                out.writeLong(superseded.envelopeId());
            } else {
                writeOverride(out.writeByte(OVERRIDDEN), ((Notice.Overridden) notice).override());
            }
        });
    }

    /** Null if the bytes are damaged, or of an unknown version. */
    static @Nullable Notice decode(byte[] bytes) {
        return BinaryFormat.read(VERSION, bytes, in -> switch (in.readByte()) {
            case PURGED -> new Notice.Purged(readPurge(in));
            case SUPERSEDED ->
                new Notice.Superseded(BinaryFormat.readDigest(in), BinaryFormat.readDigest(in), in.readLong());
            case OVERRIDDEN -> new Notice.Overridden(readOverride(in));
            default -> throw new IllegalArgumentException("unknown kind of notice");
        });
    }

    static String encodeConfirmation(Confirmation confirmation) {
        return confirmation.receiptId() + " " + confirmation.nodeId() + (confirmation.format1() ? "" : FORMAT_2_SUFFIX);
    }

    static Confirmation decodeConfirmation(String message) {
        List<String> words = Syntax.split(message, ' ');
        return new Confirmation(
                Long.parseLong(words.get(0)), Long.parseLong(words.get(1)), !message.endsWith(FORMAT_2_SUFFIX));
    }

    private static void writePurge(ByteBuf out, Purge purge) {
        BinaryFormat.writeList(out, purge.resources(), BinaryFormat::writeDigest);
        BinaryFormat.writeList(
                out,
                purge.prefixes(),
                (to, prefix) -> BinaryFormat.writeDigest(to.writeInt(prefix.length()), prefix.digest()));
        BinaryFormat.writeList(out, purge.tags(), BinaryFormat::writeText);
        out.writeBoolean(purge.all()).writeBoolean(purge.soft());
    }

    private static Purge readPurge(ByteBuf in) {
        return new Purge(
                Set.copyOf(BinaryFormat.readList(in, BinaryFormat::readDigest)),
                Set.copyOf(BinaryFormat.readList(in, NoticeCodec::readPrefix)),
                Set.copyOf(BinaryFormat.readList(in, BinaryFormat::readText)),
                in.readBoolean(),
                in.readBoolean());
    }

    private static Purge.Prefix readPrefix(ByteBuf in) {
        int length = in.readInt();
        BinaryFormat.require(length >= 0);
        return new Purge.Prefix(length, BinaryFormat.readDigest(in));
    }

    private static void writeOverride(ByteBuf out, RouteOverride override) {
        BinaryFormat.writeText(out, override.route());
        BinaryFormat.writeText(out, override.mode().name());
        out.writeLong(override.duration().toMillis());
    }

    private static RouteOverride readOverride(ByteBuf in) {
        return new RouteOverride(
                BinaryFormat.readText(in),
                RouteOverride.Mode.valueOf(BinaryFormat.readText(in)),
                Duration.ofMillis(in.readLong()));
    }
}
