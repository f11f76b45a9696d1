package dev.herdless.loadtest.simulation;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.budget.BufferBudget;
import dev.herdless.fleet.Fleet;
import dev.herdless.fleet.Member;
import dev.herdless.fleet.protocol.FleetTimings;
import dev.herdless.fleet.protocol.SharedFleet;
import dev.herdless.http.Digest;
import dev.herdless.loadtest.history.History;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.policy.route.RouteOverride.Mode;
import dev.herdless.runtime.Clock;
import dev.herdless.store.Purge;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The real protocol on the model, in moments too short for random histories to put a request into. */
class RecoveryTest {
    private static final long SAMPLE_NANOS = 50_000;
    private static final long END_MILLIS = 1_000;
    private static final Purge SHOP = tag("shop");

    private final World world = new World(1);
    private final ModelRedis redis = new ModelRedis(world, Omission.NONE);
    private final Stage stage = new Stage(world, new History(), Simulation.TIMINGS, redis);
    private final Node a = new Node(0);
    private final Node b = new Node(1);

    @Test
    void aReturningNodeDoesNotUseRedisUntilItHasAppliedThePurgesThatItMissed() {
        at(50, () -> b.network.disconnect(nanos(100)));
        at(60, () -> a.fleet.invalidate(SHOP));

        runAndCheckWheneverUp(b, () -> assertThat(b.purges).contains(SHOP));
    }

    @Test
    void aReturningNodeDoesNotUseRedisUntilItHasSentItsOwnPurges() {
        at(50, () -> b.network.disconnect(nanos(100)));
        at(60, () -> b.fleet.invalidate(SHOP));

        runAndCheckWheneverUp(
                b, () -> assertThat(redis.streams().broadHead().number()).isEqualTo(1));
    }

    @Test
    void aHoleInAStreamIsAGapForANodeThatStaysConnected() {
        at(50, () -> b.thread.stall(nanos(30)));
        at(55, () -> a.fleet.invalidate(SHOP));
        at(60, () -> redis.streams().evict(ModelStreams.FleetKey.BROAD));
        at(65, () -> a.fleet.invalidate(tag("other")));

        run();

        assertThat(b.purges).containsExactly(tag("other"));
        assertThat(b.gaps).as("one at the start, and one for the hole").isEqualTo(2);
    }

    /** With a long {@code timeout}, a connection outlasts the wait for a receipt. */
    @Test
    void anOverrideWhoseReceiptTimesOutDoesNotUndoALaterOne() {
        Node sender = new Node(2, FleetTimings.of(ofSeconds(2), ofSeconds(2)).dividedBy(5));
        at(50, () -> sender.network.stall(FakeNetwork.Direction.COMMANDS, nanos(600)));
        at(60, () -> sender.fleet.override(new RouteOverride("shop", Mode.FREEZE, ofSeconds(60))));
        at(300, () -> sender.fleet.override(new RouteOverride("shop", Mode.PASS, ofSeconds(60))));

        run();

        assertThat(List.of(sender.override, a.override, b.override)).containsOnly(Mode.PASS);
    }

    private void runAndCheckWheneverUp(Node node, Runnable check) {
        for (long atNanos = nanos(70); atNanos < nanos(END_MILLIS); atNanos += SAMPLE_NANOS) {
            world.outside.after(atNanos, () -> {
                if (node.fleet.status().redis().up()) {
                    check.run();
                }
            });
        }
        run();
        assertThat(node.fleet.status().redis().up()).isTrue();
    }

    private void run() {
        world.stopPeriodicTasksAt(nanos(END_MILLIS));
        assertThat(world.run()).isTrue();
    }

    private void at(long millis, Runnable action) {
        world.outside.after(nanos(millis), action);
    }

    private static long nanos(long millis) {
        return MILLISECONDS.toNanos(millis);
    }

    private static Purge tag(String tag) {
        return new Purge(Set.of(), Set.of(), Set.of(tag), false, false);
    }

    /** A fleet without a cache. */
    private final class Node implements Member {
        final World.Lane thread = world.newLane();
        final FakeNetwork network;
        final Fleet fleet;
        final List<Purge> purges = new ArrayList<>();
        int gaps;
        Mode override = Mode.OFF;

        Node(int number) {
            this(number, Simulation.FLEET_TIMINGS);
        }

        Node(int number, FleetTimings timings) {
            FleetRecorder recorder = new FleetRecorder(stage, number);
            network = new FakeNetwork(world, redis, thread, recorder);
            fleet = new SharedFleet(
                    FakeNode.name(number),
                    network,
                    timings,
                    new FakeLoop(world, thread),
                    Clock.SYSTEM,
                    world.tokens,
                    recorder);
            fleet.join(this);
        }

        @Override
        public long position() {
            return (long) purges.size() + gaps;
        }

        @Override
        public long purged(Purge purge, long agoMillis) {
            purges.add(purge);
            return position();
        }

        @Override
        public BufferBudget budget() {
            return new BufferBudget(1 << 30, 1 << 30);
        }

        @Override
        public long missedPurges() {
            gaps++;
            return position();
        }

        @Override
        public void superseded(Digest resource, Digest key, long envelopeId) {}

        @Override
        public void overridden(RouteOverride latest) {
            override = latest.mode();
        }
    }
}
