package dev.herdless.fleet.protocol;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The protocol's way to the store. It keeps one {@link Session} open, and opens another, after a back-off, whenever
 * that ends. Between sessions every command fails at once: nothing is queued, and nothing is sent twice.
 */
final class StoreClient {
    private static final String NOT_CONNECTED = "it is not connected";

    /** Is told of the store's messages, and of sessions that begin and end. */
    interface Observer extends FleetStore.Subscriber {
        void connected();

        /** A session has ended, or an attempt to open one has failed. */
        void disconnected(String cause);
    }

    private record Connected(Session session, FleetStore store) {}

    private final long nodeId;
    private final StoreConnector connector;
    private final FleetTimings timings;
    private final FleetLoop loop;
    private final Tokens tokens;
    private final FleetLog log;
    private final CommandStats stats = new CommandStats();

    /** Each fails one future of {@link #unlessSlow}. */
    private final Set<Runnable> whenSlow = new LinkedHashSet<>();

    /** The session that is opening or open; null during a back-off. */
    private @Nullable Session session;

    private volatile @Nullable Connected connected;
    private int failuresInARow;
    private boolean closed;

    StoreClient(
            long nodeId, StoreConnector connector, FleetTimings timings, FleetLoop loop, Tokens tokens, FleetLog log) {
        this.nodeId = nodeId;
        this.connector = connector;
        this.timings = timings;
        this.loop = loop;
        this.tokens = tokens;
        this.log = log;
    }

    void start(Observer observer) {
        loop.every(timings.tickNanos(), this::tick);
        connect(observer);
    }

    boolean isConnected() {
        return connected != null;
    }

    /** Whether it is connected and the breaker is closed. From any thread. */
    boolean isResponsive() {
        Connected current = connected;
        return current != null && !current.session().isBreakerOpen();
    }

    boolean hasReplicationIds() {
        Connected current = connected;
        return current != null && current.store().hasReplicationIds();
    }

    CommandStats stats() {
        return stats;
    }

    <T> CompletableFuture<T> send(Function<FleetStore, CompletableFuture<T>> command) {
        Connected current = connected;
        return current == null ? failedFuture(new StoreException(NOT_CONNECTED)) : command.apply(current.store());
    }

    /**
     * Lets a client's request wait for background commands. The returned future fails as soon as the breaker opens or
     * the session ends, while the work itself goes on.
     */
    <T> CompletableFuture<T> unlessSlow(CompletableFuture<T> work) {
        if (work.isDone()) {
            return work;
        }
        if (!isResponsive()) {
            return failedFuture(StoreException.timeout());
        }
        CompletableFuture<T> view = work.copy();
        Runnable giveUp = () -> view.completeExceptionally(StoreException.timeout());
        whenSlow.add(giveUp);
        view.whenComplete((value, failure) -> whenSlow.remove(giveUp));
        return view;
    }

    /** Looks for dead connections, and for a failover that has left the old master running. */
    void checkConnections() {
        Connected current = connected;
        if (current != null) {
            current.session().pingIdleConnections();
            current.store().checkTopology();
        }
    }

    /** For a failure after which the caller goes on without the store, so that a bug does not pass as an outage. */
    void logIfBug(Throwable failure) {
        if (StoreException.in(failure) == null) {
            log.bug(failure);
        }
    }

    void close() {
        closed = true;
        if (session != null) {
            session.end(NOT_CONNECTED);
        }
        connector.close();
    }

    private void tick() {
        if (session != null) {
            session.tick();
        }
        if (!isResponsive()) {
            List.copyOf(whenSlow).forEach(Runnable::run);
        }
    }

    private void connect(Observer observer) {
        if (closed) {
            return;
        }
        Session opening =
                new Session(timings, stats, loop::nanos, log::breakerOpened, cause -> reconnectLater(observer, cause));
        session = opening;
        connector.connect(opening, nodeId, observer).whenComplete((store, failure) -> {
            if (failure != null) {
                StoreException expected = StoreException.in(failure);
                opening.end(String.valueOf(expected == null ? failure : expected.getMessage()));
            } else if (!opening.hasEnded()) {
                adopt(opening, store);
                observer.connected();
            }
        });
    }

    private void adopt(Session opened, FleetStore store) {
        opened.opened();
        connected = new Connected(opened, store);
        loop.after(timings.stableAfter().toMillis(), () -> {
            if (!opened.hasEnded()) {
                failuresInARow = 0;
            }
        });
    }

    private void reconnectLater(Observer observer, String cause) {
        session = null;
        connected = null;
        if (!closed) {
            long pauseMillis = timings.reconnect().pauseMillis(failuresInARow++);
            long jitterMillis = tokens.random().nextLong(pauseMillis / 4);
            loop.after(pauseMillis + jitterMillis, () -> connect(observer));
            observer.disconnected(cause);
        }
    }
}
