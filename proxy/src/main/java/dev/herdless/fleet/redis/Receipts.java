package dev.herdless.fleet.redis;

import dev.herdless.fleet.Receipt;
import dev.herdless.http.Syntax;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Collects the other nodes' confirmations of this node's purges and overrides. */
final class Receipts {
    static final long WAIT_MILLIS = 2_000;

    /** Ends a confirmation, unless its sender or its receiver writes format 1. */
    static final String PRESENT_FORMAT = " 2";

    private final Roster roster;
    private final FleetLoop loop;
    private final Map<Long, Tally> open = new HashMap<>();

    Receipts(Roster roster, FleetLoop loop) {
        this.roster = roster;
        this.loop = loop;
    }

    /** For what this node alone has applied. */
    static Receipt unsent(Roster roster) {
        return new Receipt(1 + roster.expected().size(), 1, List.of("redis"));
    }

    Tally begin(Notice notice) {
        Tally tally = new Tally(notice.isSameInFormat1());
        open.put(tally.id, tally);
        return tally;
    }

    /** @param message a tally's id and the id of the node that has applied one of its entries */
    void confirmed(String message) {
        List<String> words = Syntax.split(message, ' ');
        Tally tally = open.get(Long.parseLong(words.get(0)));
        if (tally != null && (tally.sameInFormat1 || message.endsWith(PRESENT_FORMAT))) {
            tally.confirmations.merge(Long.parseLong(words.get(1)), 1, Integer::sum);
            tally.closeIfConfirmed();
        }
    }

    /**
     * Of one purge or override. A large purge takes several entries. A node must confirm each, and the wait starts
     * anew with each.
     */
    final class Tally {
        private final long id = RedisKeys.newToken();
        private final boolean sameInFormat1;
        private final Map<Long, Integer> confirmations = new HashMap<>();
        private final CompletableFuture<Boolean> sent = new CompletableFuture<>();
        private final CompletableFuture<Receipt> receipt = new CompletableFuture<>();
        private Future<?> deadline = loop.after(WAIT_MILLIS, this::expire);
        private @Nullable Map<Long, String> expected;
        private int entries;

        private Tally(boolean sameInFormat1) {
            this.sameInFormat1 = sameInFormat1;
        }

        long id() {
            return id;
        }

        /** A node that joins after the first entry is not asked: it trusts nothing from before it joined. */
        void appended(RedisReply members) {
            entries++;
            deadline.cancel(false);
            deadline = loop.after(WAIT_MILLIS, this::expire);
            if (expected == null) {
                roster.update(members);
                expected = roster.expected();
            }
        }

        /**
         * @param sending completes once all entries are appended and this node has applied them
         * @param unsent runs if that fails or stalls, before the receipt is given
         */
        CompletableFuture<Receipt> await(CompletableFuture<Void> sending, Runnable unsent) {
            sending.whenComplete((done, failure) -> sent.complete(failure == null));
            sent.thenAccept(succeeded -> {
                if (succeeded) {
                    closeIfConfirmed();
                } else {
                    unsent.run();
                    close(unsent(roster));
                }
            });
            return receipt;
        }

        private void expire() {
            if (!sent.complete(false)) {
                close(count());
            }
        }

        private void closeIfConfirmed() {
            if (sent.getNow(false) && missing().isEmpty()) {
                close(count());
            }
        }

        private void close(Receipt result) {
            open.remove(id);
            deadline.cancel(false);
            receipt.complete(result);
        }

        private Receipt count() {
            List<String> missing = missing();
            int nodes = 1 + asked().size();
            return new Receipt(nodes, nodes - missing.size(), missing);
        }

        private List<String> missing() {
            return asked().entrySet().stream()
                    .filter(node -> confirmations.getOrDefault(node.getKey(), 0) < entries)
                    .map(Map.Entry::getValue)
                    .sorted()
                    .toList();
        }

        /** One that has left in the meantime serves nothing any more. */
        private Map<Long, String> asked() {
            Map<Long, String> asked = roster.expected();
            if (expected != null) {
                asked.keySet().retainAll(expected.keySet());
            }
            return asked;
        }
    }
}
