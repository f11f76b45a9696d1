package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.Member;
import dev.herdless.fleet.redis.Positions;
import dev.herdless.loadtest.simulation.ModelRedis.Heads;
import dev.herdless.loadtest.simulation.ModelRedis.Notice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Follows the streams as {@code fleet.redis.Follower} does, with the real {@link Positions}. */
final class ModelFollower {
    private static final long NO_EPOCH = 0;

    private record Waiter(int number, Consumer<Boolean> reached) {}

    final Positions positions = new Positions(Integer.MAX_VALUE);

    private final ModelFleet fleet;
    private final ModelRedis redis;
    private final ModelLink link;
    private final Member member;
    private final List<Waiter> waiters = new ArrayList<>();
    private long epoch = NO_EPOCH;
    private int broad;
    private int narrow;
    private boolean caughtUp;
    private boolean reading;
    private boolean readAgain;

    ModelFollower(ModelFleet fleet, ModelRedis redis, ModelLink link, Member member) {
        this.fleet = fleet;
        this.redis = redis;
        this.link = link;
        this.member = member;
    }

    boolean isCaughtUp() {
        return caughtUp;
    }

    long epoch() {
        return epoch;
    }

    long nonce(long recordNonce) {
        return (recordNonce ^ epoch) | 1;
    }

    void disconnected() {
        caughtUp = false;
        settle(false);
    }

    void read() {
        readAgain = reading;
        if (!reading) {
            reading = true;
            link.sendPatiently(() -> redis.follow(fleet), this::follow, () -> reading = false);
        }
    }

    void reach(Heads heads, Consumer<Boolean> reached) {
        if (heads.streams().epoch() != epoch) {
            read();
            reached.accept(false);
        } else if (broad >= heads.broad()) {
            reached.accept(true);
        } else {
            waiters.add(new Waiter(heads.broad(), reached));
            read();
        }
    }

    /** @param heads just after the notice was appended */
    void takeOwn(Heads heads, Notice notice) {
        caughtUp &= heads.streams().epoch() == epoch;
        boolean isBroad = notice.purge().isBroad();
        int number = isBroad ? heads.broad() : heads.narrow();
        int cursor = isBroad ? broad : narrow;
        if (caughtUp && number == cursor + 1) {
            apply(notice, 0);
        } else if (!caughtUp || number > cursor) {
            if (isBroad) {
                positions.appliedEarly(number, member.purged(notice.purge(), 0));
            }
            read();
        }
    }

    private void follow(Heads heads) {
        reading = false;
        if (heads.streams().epoch() != epoch) {
            settle(false);
            narrow = epoch == NO_EPOCH ? heads.narrow() : 0;
            broad = 0;
            epoch = heads.streams().epoch();
            positions.restart(0, member.missedPurges());
        }
        while (broad < heads.broad()) {
            Notice notice = heads.streams().broad().get(broad);
            apply(notice, heads.nowMillis() - notice.atMillis());
        }
        while (narrow < heads.narrow()) {
            Notice notice = heads.streams().narrow().get(narrow);
            apply(notice, heads.nowMillis() - notice.atMillis());
        }
        caughtUp = true;
        settle(true);
        if (readAgain) {
            read();
        }
    }

    private void apply(Notice notice, long agoMillis) {
        boolean own = notice.from() == fleet;
        if (notice.purge().isBroad()) {
            positions.applied(++broad, member.purged(notice.purge(), agoMillis));
        } else {
            narrow++;
            if (!own) {
                member.purged(notice.purge(), agoMillis);
            }
        }
        Consumer<ModelFleet> confirm = notice.confirm();
        if (!own && confirm != null) {
            link.sendPatiently(() -> notice.from().link.publish(() -> confirm.accept(fleet)), any -> {}, () -> {});
        }
    }

    private void settle(boolean reached) {
        for (Waiter waiter : List.copyOf(waiters)) {
            if (!reached || waiter.number() <= broad) {
                waiters.remove(waiter);
                waiter.reached().accept(reached);
            }
        }
    }
}
