package dev.herdless.loadtest.simulation;

import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.loadtest.simulation.ModelRedis.Notice;
import dev.herdless.store.Purge;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends a node's purges and collects their receipts, as {@code fleet.redis.Announcer} and {@code Receipts} do. */
final class ModelAnnouncer {
    private static final long RECEIPT_WAIT_NANOS = 400_000_000;

    private final World world;
    private final ModelFleet fleet;
    private final ModelRedis redis;
    private final ModelLink link;
    private final ModelFollower follower;
    private final Member member;
    private final List<Purge> backlog = new ArrayList<>();
    private int resending;

    ModelAnnouncer(World world, ModelFleet fleet, ModelRedis redis, ModelFollower follower, Member member) {
        this.world = world;
        this.fleet = fleet;
        this.redis = redis;
        this.link = fleet.link;
        this.follower = follower;
        this.member = member;
    }

    boolean isOwing() {
        return !backlog.isEmpty() || resending > 0;
    }

    void invalidate(Purge purge, CompletableFuture<Boolean> confirmed) {
        send(purge, null, sent -> {
            if (!sent) {
                keep(purge);
            }
            confirmed.complete(sent);
        });
    }

    /** An operator's purge in a simulation names URLs or is broad, never both, so it takes one entry. */
    void purge(Purge purge, CompletableFuture<Receipt> receipt) {
        Tally tally = new Tally(purge, receipt);
        link.loop.after(RECEIPT_WAIT_NANOS, tally::close);
        send(purge, tally, sent -> {
            tally.sent = sent;
            if (!sent || tally.missing().isEmpty()) {
                tally.close();
            }
        });
    }

    void resend() {
        List<Purge> owed = List.copyOf(backlog);
        backlog.clear();
        for (Purge purge : owed) {
            resending++;
            Runnable failed = () -> {
                resending--;
                backlog.add(purge);
            };
            link.sendPatiently(
                    () -> redis.voidAll(purge.resources()),
                    any -> append(purge, null, true, sent -> {
                        if (sent) {
                            resending--;
                        } else {
                            failed.run();
                        }
                    }),
                    failed);
        }
    }

    private void send(Purge purge, @Nullable Tally tally, Consumer<Boolean> done) {
        if (purge.resources().isEmpty()) {
            append(purge, tally, tally != null, done);
            return;
        }
        Purge urls = urlsOf(purge);
        Consumer<Boolean> deleted = any -> {
            member.purged(urls, 0);
            if (tally != null) {
                append(urls, tally, true, done);
                return;
            }
            append(urls, null, true, sent -> backlog.addAll(sent ? List.of() : List.of(urls)));
            if (purge.isBroad()) {
                append(broadOf(purge), null, false, done);
            } else {
                done.accept(true);
            }
        };
        send(() -> redis.voidAll(purge.resources()), tally != null, deleted, () -> done.accept(false));
    }

    private void append(Purge purge, @Nullable Tally tally, boolean patient, Consumer<Boolean> done) {
        send(
                () -> {
                    if (tally != null) {
                        tally.expected = redis.members();
                    }
                    return redis.append(
                            new Notice(purge, world.millis(), fleet, tally == null ? null : tally::confirm));
                },
                patient,
                heads -> {
                    follower.takeOwn(heads, new Notice(purge, heads.nowMillis(), fleet, null));
                    done.accept(true);
                },
                () -> done.accept(false));
    }

    private <T> void send(Supplier<T> script, boolean patient, Consumer<T> replied, Runnable failed) {
        if (patient) {
            link.sendPatiently(script, replied, failed);
        } else {
            link.send(script, replied, failed);
        }
    }

    private void keep(Purge purge) {
        for (Purge part : List.of(urlsOf(purge), broadOf(purge))) {
            if (!part.isEmpty()) {
                backlog.add(part);
            }
        }
        member.purged(purge, 0);
        resend();
    }

    private static Purge urlsOf(Purge purge) {
        return new Purge(purge.resources(), Set.of(), Set.of(), false, purge.soft());
    }

    private static Purge broadOf(Purge purge) {
        return new Purge(Set.of(), purge.prefixes(), purge.tags(), purge.all(), purge.soft());
    }

    private final class Tally {
        private final Purge purge;
        private final CompletableFuture<Receipt> receipt;
        private final Set<ModelFleet> confirmed = new LinkedHashSet<>(List.of(fleet));
        private Set<ModelFleet> expected = Set.of();
        private boolean sent;

        Tally(Purge purge, CompletableFuture<Receipt> receipt) {
            this.purge = purge;
            this.receipt = receipt;
        }

        void confirm(ModelFleet node) {
            confirmed.add(node);
            if (sent && missing().isEmpty()) {
                close();
            }
        }

        void close() {
            if (receipt.isDone()) {
                return;
            }
            if (!sent) {
                keep(purge);
            }
            List<String> missing = sent ? missing() : List.of("redis");
            receipt.complete(new Receipt(expected.size(), sent ? expected.size() - missing.size() : 1, missing));
        }

        List<String> missing() {
            return expected.stream()
                    .filter(node -> !confirmed.contains(node))
                    .map(ModelFleet::name)
                    .toList();
        }
    }
}
