package dev.herdless.fleet.redis;

import dev.herdless.fleet.Member;
import io.lettuce.core.protocol.CommandType;
import org.jspecify.annotations.Nullable;

/** Hands the streams' entries to this node's member, notes the positions that it gives them, and confirms them. */
final class NoticeApplier {
    /**
     * @param receipt what its sender wants it confirmed under; 0 if it does not
     * @param format1 whether its sender writes format 1
     * @param notice null if it cannot be read
     */
    record Entry(
            long number,
            long agoMillis,
            long from,
            long receipt,
            boolean format1,
            @Nullable Notice notice) {}

    private final Self self;
    private final Member member;
    private final Positions positions = new Positions(2 * StreamConsumer.STREAM_LENGTH);

    NoticeApplier(Self self) {
        this.self = self;
        this.member = self.member();
    }

    Positions positions() {
        return positions;
    }

    void reportGap() {
        positions.trustFrom(member.missedPurges());
    }

    /** The broad stream's entries up to this one will never be delivered. */
    void skipTo(long number) {
        positions.restart(number, member.position());
    }

    /** The member has had this node's own purges by URL already. What cannot be read may have been a purge. */
    void deliver(Entry entry, boolean broad) {
        boolean own = entry.from() == self.id();
        Notice notice = entry.notice();
        if (notice == null) {
            reportGap();
            if (broad) {
                skipTo(entry.number());
            }
            return;
        }
        if (notice instanceof Notice.Overridden overridden) {
            member.overridden(overridden.after(entry.agoMillis()));
        } else if (notice instanceof Notice.Purged purged && broad) {
            positions.applied(entry.number(), member.purged(purged.purge(), entry.agoMillis()));
        } else if (notice instanceof Notice.Purged purged && !own) {
            member.purged(purged.purge(), entry.agoMillis());
        } else if (notice instanceof Notice.Superseded superseded && !own) {
            member.superseded(superseded.resource(), superseded.key(), superseded.envelopeId());
        }
        if (!own
                && (!entry.format1() || notice.isSameInFormat1())
                && entry.receipt() != 0
                && entry.agoMillis() <= Receipts.WAIT_MILLIS) {
            confirm(entry);
        }
    }

    /** For this node's own notice, which will be delivered again in its turn. */
    void deliverEarly(long number, Notice notice) {
        if (notice instanceof Notice.Overridden overridden) {
            member.overridden(overridden.override());
        } else if (notice instanceof Notice.Purged purged && purged.isBroad()) {
            positions.appliedEarly(number, member.purged(purged.purge(), 0));
        }
    }

    private void confirm(Entry entry) {
        self.link()
                .send(RedisCommand.near(self.keys().state(), CommandType.PUBLISH)
                        .with(self.keys().confirmations(entry.from()))
                        .with(entry.receipt() + " " + self.id() + (entry.format1() ? "" : Receipts.PRESENT_FORMAT))
                        .patient());
    }
}
