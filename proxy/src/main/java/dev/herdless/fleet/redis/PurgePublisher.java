package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Receipt;
import dev.herdless.fleet.redis.Receipts.Tally;
import dev.herdless.http.Digest;
import dev.herdless.policy.RouteOverride;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends this node's purges and overrides. What cannot be sent is applied here all the same and kept for later. Until
 * then Redis may still hold what was purged, so this node must not read from it.
 */
final class PurgePublisher {
    /** URLs, prefixes or tags in one entry. It also bounds how many deletions queue before a request's command. */
    private static final int ITEMS_PER_ENTRY = 200;

    /** @param tally null if nobody is asked to confirm */
    private record Manner(boolean patient, @Nullable Tally tally) {
        static final Manner HASTY = new Manner(false, null);
        static final Manner PATIENT = new Manner(true, null);

        RedisCommand adjust(RedisCommand query) {
            return patient ? query.patient() : query;
        }
    }

    private final Self self;
    private final StoreClient link;
    private final StreamConsumer follower;
    private final Receipts receipts;
    private final Backlog backlog = new Backlog();

    private volatile boolean owing;
    private boolean owesMore;
    private boolean resending;

    PurgePublisher(Self self, StreamConsumer follower, Receipts receipts) {
        this.self = self;
        this.link = self.link();
        this.follower = follower;
        this.receipts = receipts;
    }

    /** Whether some purge of this node is not known to have reached Redis. */
    boolean isOwing() {
        return owing;
    }

    CompletableFuture<Boolean> invalidate(Purge purge) {
        return orElse(send(purge, Manner.HASTY), () -> keep(purge));
    }

    CompletableFuture<Receipt> purge(Purge purge) {
        return withReceipt(new Notice.Purged(purge), manner -> send(purge, manner), () -> keep(purge));
    }

    CompletableFuture<Receipt> override(RouteOverride override) {
        backlog.forgetOverride(override.route());
        Notice notice = new Notice.Overridden(override);
        return withReceipt(notice, manner -> append(notice, manner), () -> {
            self.member().overridden(override);
            backlog.add(override);
        });
    }

    void supersede(Envelope envelope) {
        Digest resource = envelope.key().resourceDigest();
        append(new Notice.Superseded(resource, envelope.key().digest(), envelope.id()), Manner.PATIENT);
    }

    /** Sends the backlog, if there is one and a connection. */
    CompletableFuture<Void> resend() {
        if (resending || !link.isConnected()) {
            return completedFuture(null);
        }
        resending = true;
        owesMore = false;
        List<CompletableFuture<Boolean>> sent = new ArrayList<>();
        for (Purge purge : backlog.takePurges()) {
            sent.add(orElse(sendAgain(purge), () -> owe(purge)));
        }
        for (RouteOverride override : backlog.takeOverrides()) {
            sent.add(orElse(append(new Notice.Overridden(override), Manner.PATIENT), () -> backlog.add(override)));
        }
        return Session.allOf(sent.stream()).thenRun(() -> {
            resending = false;
            owing = owesMore;
            if (owing && sent.stream().allMatch(CompletableFuture::join)) {
                resend();
            }
        });
    }

    private CompletableFuture<Receipt> withReceipt(
            Notice notice, Function<Manner, CompletableFuture<Void>> send, Runnable unsent) {
        Tally tally = receipts.begin(notice);
        return tally.await(send.apply(new Manner(true, tally)), unsent);
    }

    private CompletableFuture<Void> send(Purge purge, Manner manner) {
        CompletableFuture<Void> urls = inTurn(parts(purge.resources()), resources -> {
            Purge part = ofUrls(resources, purge.soft());
            return deleteRecords(resources, manner).thenCompose(deleted -> {
                self.member().purged(part, 0);
                return tellOthers(part, manner);
            });
        });
        return CompletableFuture.allOf(urls, sendBroad(purge, manner));
    }

    /** The notice follows the deletion: a node that heard of it sooner could fetch the old envelope back from Redis. */
    private CompletableFuture<Void> tellOthers(Purge urls, Manner manner) {
        if (manner.patient()) {
            return append(new Notice.Purged(urls), manner);
        }
        orElse(append(new Notice.Purged(urls), Manner.PATIENT), () -> owe(urls));
        return completedFuture(null);
    }

    private CompletableFuture<Void> sendAgain(Purge purge) {
        CompletableFuture<Void> urls = inTurn(
                parts(purge.resources()),
                resources -> deleteRecords(resources, Manner.PATIENT)
                        .thenCompose(deleted -> tellOthers(ofUrls(resources, purge.soft()), Manner.PATIENT)));
        return CompletableFuture.allOf(urls, sendBroad(purge, Manner.PATIENT));
    }

    private CompletableFuture<Void> sendBroad(Purge purge, Manner manner) {
        List<Purge> parts = new ArrayList<>();
        if (purge.all()) {
            parts.add(new Purge(Set.of(), Set.of(), Set.of(), true, purge.soft()));
        } else {
            parts(purge.prefixes())
                    .forEach(some -> parts.add(new Purge(Set.of(), some, Set.of(), false, purge.soft())));
            parts(purge.tags()).forEach(some -> parts.add(new Purge(Set.of(), Set.of(), some, false, purge.soft())));
        }
        return inTurn(parts, part -> append(new Notice.Purged(part), manner));
    }

    private CompletableFuture<Void> deleteRecords(Set<Digest> resources, Manner manner) {
        return Session.allOf(resources.stream()
                .map(resource -> List.of(self.keys().resource(resource).record()))
                .map(record -> link.send(manner.adjust(RedisCommand.script(Script.VOID, record)))));
    }

    /** Completes once the entry is in the stream, and this node's member has it if it takes it from there. */
    private CompletableFuture<Void> append(Notice notice, Manner manner) {
        Tally tally = manner.tally();
        RedisCommand query = link.fleetScript(Script.APPEND)
                .with(notice.isBroad() ? "broad" : "narrow")
                .with(StreamConsumer.STREAM_LENGTH)
                .with(self.id())
                .with(tally == null ? 0 : tally.id())
                .with(notice.toBytes());
        if (notice instanceof Notice.Overridden overridden) {
            RouteOverride override = overridden.override();
            query.with(override.route())
                    .with(override.mode().name())
                    .with(override.duration().toMillis());
        }
        return link.send(manner.adjust(query)).thenAccept(reply -> {
            long epoch = reply.number();
            long number = reply.number();
            if (tally != null) {
                tally.appended(reply);
            }
            follower.takeOwn(epoch, number, notice);
        });
    }

    private void keep(Purge purge) {
        owe(purge);
        self.member().purged(purge, 0);
        resend();
    }

    private void owe(Purge purge) {
        owing = true;
        owesMore = true;
        if (!backlog.add(purge)) {
            follower.declareGap();
        }
    }

    /** Whether it was sent. */
    private CompletableFuture<Boolean> orElse(CompletableFuture<Void> sending, Runnable unsent) {
        return sending.handle((done, failure) -> {
            if (failure != null) {
                link.excuse(failure);
                unsent.run();
            }
            return failure == null;
        });
    }

    private static Purge ofUrls(Set<Digest> resources, boolean soft) {
        return new Purge(resources, Set.of(), Set.of(), false, soft);
    }

    private static <T> CompletableFuture<Void> inTurn(List<T> parts, Function<T, CompletableFuture<Void>> send) {
        CompletableFuture<Void> done = completedFuture(null);
        for (T part : parts) {
            done = done.thenCompose(earlier -> send.apply(part));
        }
        return done;
    }

    private static <T> List<Set<T>> parts(Set<T> items) {
        List<T> all = List.copyOf(items);
        List<Set<T>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += ITEMS_PER_ENTRY) {
            parts.add(Set.copyOf(all.subList(from, Math.min(all.size(), from + ITEMS_PER_ENTRY))));
        }
        return parts;
    }
}
