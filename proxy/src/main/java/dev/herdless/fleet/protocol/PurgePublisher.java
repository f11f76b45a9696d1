package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.herdless.fleet.Member;
import dev.herdless.fleet.Receipt;
import dev.herdless.http.Digest;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.route.RouteOverride;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends this node's purges and overrides to the fleet.
 *
 * <p>A purge by URL takes three steps, in this order: delete the URLs' records in the store, apply the purge on this
 * node, and append it to the narrow stream. The deletion comes first because a node that dropped its entry any sooner
 * could load the old envelope from the store again. A purge by tag, prefix or all is only appended to the broad stream,
 * and this node applies it from there like every other node.
 *
 * <p>What cannot be sent is applied on this node anyway, and kept in the {@link Backlog} until the store is back. In
 * the meantime the store may still hold what was purged, so this node does not read from it: see {@link
 * #hasUnsentPurges}.
 */
final class PurgePublisher {
    /** URLs, prefixes or tags in one stream entry. It also bounds how many deletions queue before a request's command. */
    private static final int ITEMS_PER_ENTRY = 200;

    /** Any fixed order will do. That of a {@code Set} differs between runs, which would make a simulation differ too. */
    private static final Comparator<Digest> DELETION_ORDER = Comparator.comparingLong(Digest::high);

    /** @param tally counts the confirmations; null if none are asked for */
    private record SendOptions(Urgency urgency, Receipts.@Nullable Tally tally) {
        static final SendOptions URGENT = new SendOptions(Urgency.URGENT, null);
        static final SendOptions BACKGROUND = new SendOptions(Urgency.BACKGROUND, null);
    }

    private final StoreClient client;
    private final StreamConsumer consumer;
    private final Receipts receipts;
    private final Member member;
    private final Backlog backlog;

    /** How many overrides this node has made for each route. */
    private final Map<String, Long> overridesByRoute = new HashMap<>();

    private volatile boolean unsentPurges;
    private boolean deferredSinceResend;
    private boolean resending;

    PurgePublisher(StoreClient client, StreamConsumer consumer, Receipts receipts, Backlog backlog, Member member) {
        this.client = client;
        this.consumer = consumer;
        this.receipts = receipts;
        this.backlog = backlog;
        this.member = member;
    }

    /** Whether some purge of this node has failed to reach the store, and has not been resent yet. From any thread. */
    boolean hasUnsentPurges() {
        return unsentPurges;
    }

    CompletableFuture<Boolean> invalidate(Purge purge) {
        return ifUnsent(send(purge, SendOptions.URGENT), () -> applyAndDefer(purge));
    }

    CompletableFuture<Receipt> purge(Purge purge) {
        return withReceipt(new Notice.Purged(purge), options -> send(purge, options), () -> applyAndDefer(purge));
    }

    CompletableFuture<Receipt> override(RouteOverride override) {
        backlog.forgetOverride(override.route());
        overridesByRoute.merge(override.route(), 1L, Long::sum);
        Notice notice = new Notice.Overridden(override);
        return withReceipt(notice, options -> append(notice, options), unlessReplaced(override, () -> {
            member.overridden(override);
            backlog.add(override);
        }));
    }

    void supersede(Envelope envelope) {
        Key key = envelope.key();
        append(new Notice.Superseded(key.resourceDigest(), key.digest(), envelope.id()), SendOptions.BACKGROUND);
    }

    /** Sends the backlog, if there is a connection. */
    CompletableFuture<Void> resend() {
        if (resending || !client.isConnected()) {
            return completedFuture(null);
        }
        resending = true;
        deferredSinceResend = false;
        List<CompletableFuture<Boolean>> sent = new ArrayList<>();
        for (Purge purge : backlog.takePurges()) {
            sent.add(ifUnsent(sendAgain(purge), () -> defer(purge)));
        }
        for (RouteOverride override : backlog.takeOverrides()) {
            sent.add(ifUnsent(
                    append(new Notice.Overridden(override), SendOptions.BACKGROUND),
                    unlessReplaced(override, () -> backlog.add(override))));
        }
        return Futures.allOf(sent.stream()).thenRun(() -> {
            resending = false;
            unsentPurges = deferredSinceResend;
            // After a failure, the next heartbeat retries.
            if (unsentPurges && sent.stream().allMatch(CompletableFuture::join)) {
                resend();
            }
        });
    }

    private CompletableFuture<Receipt> withReceipt(
            Notice notice, Function<SendOptions, CompletableFuture<Void>> send, Runnable onUnsent) {
        Receipts.Tally tally = receipts.begin(notice);
        return tally.await(send.apply(new SendOptions(Urgency.BACKGROUND, tally)), onUnsent);
    }

    private CompletableFuture<Void> send(Purge purge, SendOptions options) {
        CompletableFuture<Void> urls = Futures.inSequence(split(purge.resources()), resources -> {
            Purge part = ofUrls(resources, purge.soft());
            return deleteRecords(resources, options.urgency()).thenCompose(deleted -> {
                member.purged(part, 0);
                return announceUrls(part, options);
            });
        });
        return CompletableFuture.allOf(urls, sendBroad(purge, options));
    }

    /** A write's response does not wait for the notice: strict routes see the deleted record, and others may lag. */
    private CompletableFuture<Void> announceUrls(Purge urls, SendOptions options) {
        if (options.urgency() == Urgency.BACKGROUND) {
            return append(new Notice.Purged(urls), options);
        }
        ifUnsent(append(new Notice.Purged(urls), SendOptions.BACKGROUND), () -> defer(urls));
        return completedFuture(null);
    }

    /** Like {@link #send}, for a purge that this node has already applied. */
    private CompletableFuture<Void> sendAgain(Purge purge) {
        CompletableFuture<Void> urls = Futures.inSequence(
                split(purge.resources()),
                resources -> deleteRecords(resources, Urgency.BACKGROUND)
                        .thenCompose(deleted -> announceUrls(ofUrls(resources, purge.soft()), SendOptions.BACKGROUND)));
        return CompletableFuture.allOf(urls, sendBroad(purge, SendOptions.BACKGROUND));
    }

    private CompletableFuture<Void> sendBroad(Purge purge, SendOptions options) {
        List<Purge> parts = new ArrayList<>();
        if (purge.all()) {
            parts.add(new Purge(Set.of(), Set.of(), Set.of(), true, purge.soft()));
        } else {
            split(purge.prefixes())
                    .forEach(some -> parts.add(new Purge(Set.of(), some, Set.of(), false, purge.soft())));
            split(purge.tags()).forEach(some -> parts.add(new Purge(Set.of(), Set.of(), some, false, purge.soft())));
        }
        return Futures.inSequence(parts, part -> append(new Notice.Purged(part), options));
    }

    private CompletableFuture<Void> deleteRecords(Set<Digest> resources, Urgency urgency) {
        return Futures.allOf(resources.stream()
                .sorted(DELETION_ORDER)
                .map(resource -> client.send(store -> store.deleteRecord(resource, urgency))));
    }

    /** Completes once the notice is in the stream and, if it is a broad purge or an override, applied on this node. */
    private CompletableFuture<Void> append(Notice notice, SendOptions options) {
        Receipts.Tally tally = options.tally();
        long receiptId = tally == null ? FleetStore.NO_RECEIPT : tally.id();
        return client.send(store -> store.append(notice, receiptId, options.urgency()))
                .thenAccept(appended -> {
                    if (tally != null) {
                        tally.appended(appended.members());
                    }
                    consumer.applyOwn(appended.epoch(), appended.number(), notice);
                });
    }

    /** An override may be given up on after the route's next one has been sent. Sending it again would undo that one. */
    private Runnable unlessReplaced(RouteOverride override, Runnable onUnsent) {
        long made = overridesByRoute.getOrDefault(override.route(), 0L);
        return () -> {
            if (overridesByRoute.getOrDefault(override.route(), 0L) == made) {
                onUnsent.run();
            }
        };
    }

    private void applyAndDefer(Purge purge) {
        defer(purge);
        member.purged(purge, 0);
        resend();
    }

    private void defer(Purge purge) {
        unsentPurges = true;
        deferredSinceResend = true;
        if (!backlog.add(purge)) {
            consumer.requestNewEpoch();
        }
    }

    /** Returns whether it was sent. */
    private CompletableFuture<Boolean> ifUnsent(CompletableFuture<Void> sending, Runnable onUnsent) {
        return sending.handle((done, failure) -> {
            if (failure != null) {
                client.logIfBug(failure);
                onUnsent.run();
            }
            return failure == null;
        });
    }

    private static Purge ofUrls(Set<Digest> resources, boolean soft) {
        return new Purge(resources, Set.of(), Set.of(), false, soft);
    }

    private static <T> List<Set<T>> split(Set<T> items) {
        List<T> all = List.copyOf(items);
        List<Set<T>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += ITEMS_PER_ENTRY) {
            parts.add(Set.copyOf(all.subList(from, Math.min(all.size(), from + ITEMS_PER_ENTRY))));
        }
        return parts;
    }
}
