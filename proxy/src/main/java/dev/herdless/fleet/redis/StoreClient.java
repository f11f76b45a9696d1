package dev.herdless.fleet.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.runtime.LogThrottle;
import io.netty.channel.EventLoop;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a session with Redis, and begins another whenever one ends. Without one, commands fail at once. */
final class StoreClient {
    private static final Logger LOG = LoggerFactory.getLogger(StoreClient.class);
    private static final long FIRST_RETRY_MILLIS = 25;
    private static final long LAST_RETRY_MILLIS = 800;
    private static final long STEADY_NANOS = SECONDS.toNanos(5);

    private final RedisUrl url;
    private final RedisKeys keys;
    private final Deadlines deadlines;
    private final EventLoop loop;
    private final RedisDialer dialer;
    private final TopologyResolver locator;
    private final CommandStats meter = new CommandStats();
    private final LogThrottle faultWarning = new LogThrottle();
    private final LogThrottle refusalWarning = new LogThrottle();
    private final Set<Runnable> whenLate = new HashSet<>();

    private Map<String, Consumer<String>> listeners = Map.of();
    private Runnable onConnected = () -> {};
    private Consumer<String> onTrouble = trouble -> {};

    /** The newest, which may still be opening. */
    private @Nullable Session latest;

    private volatile @Nullable Session session;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean closed;

    StoreClient(RedisUrl url, RedisKeys keys, Deadlines deadlines, EventLoop loop) {
        this.url = url;
        this.keys = keys;
        this.deadlines = deadlines;
        this.loop = loop;
        this.dialer = new RedisDialer(url, loop);
        this.locator = new TopologyResolver(url, dialer, loop);
    }

    /**
     * @param listeners by channel
     * @param onTrouble hears why a session ended, or an attempt at one failed
     */
    void start(Map<String, Consumer<String>> listeners, Runnable onConnected, Consumer<String> onTrouble) {
        this.listeners = listeners;
        this.onConnected = onConnected;
        this.onTrouble = onTrouble;
        loop.scheduleWithFixedDelay(this::tick, deadlines.tickNanos(), deadlines.tickNanos(), NANOSECONDS);
        connect();
    }

    boolean isConnected() {
        return session != null;
    }

    boolean isAnswering() {
        Session present = session;
        return present != null && !present.isBreakerOpen();
    }

    boolean hasReplicationIds() {
        return session != null && session.hasReplicationIds();
    }

    CommandStats meter() {
        return meter;
    }

    CompletableFuture<RedisReply> send(RedisCommand query) {
        return session == null ? failedFuture(absent()) : session.send(query);
    }

    CompletableFuture<RedisReply> sendBulk(RedisCommand query) {
        return session == null ? failedFuture(absent()) : session.sendBulk(query);
    }

    /** For a client that waits on patient commands: the work goes on, but this stage fails once Redis is late. */
    <T> CompletableFuture<T> hastened(CompletableFuture<T> work) {
        if (work.isDone()) {
            return work;
        }
        if (!isAnswering()) {
            return failedFuture(RedisFailure.late());
        }
        CompletableFuture<T> view = work.copy();
        Runnable giveUp = () -> view.completeExceptionally(RedisFailure.late());
        whenLate.add(giveUp);
        view.whenComplete((value, failure) -> whenLate.remove(giveUp));
        return view;
    }

    /** Asks each master. */
    List<CompletableFuture<RedisReply>> askAll(Supplier<RedisCommand> query) {
        return session == null ? List.of() : session.askAll(query);
    }

    /** A script with the keys and first arguments that {@code fleet.lua} takes. */
    RedisCommand fleetScript(Script script) {
        return RedisCommand.script(script, keys.fixed())
                .with(RedisKeys.newToken())
                .with(session == null ? "" : session.fingerprint())
                .with(keys.bell());
    }

    /** Looks for silent connections, for slots that have moved, and for a failover that has left the old master running. */
    void patrol() {
        Session watched = session;
        if (watched != null) {
            watched.pingIdle();
            locator.locate().thenAccept(watched::reroute);
        }
    }

    /** For a failure that is answered by going on without Redis: one that points to a fault here must still show. */
    void excuse(Throwable failure) {
        if (!RedisFailure.isExpected(failure) && faultWarning.isDue()) {
            LOG.warn("A reply of Redis could not be handled", failure);
        }
    }

    void close() {
        closed = true;
        if (latest != null) {
            latest.end(absent());
        }
        dialer.close();
    }

    private void tick() {
        if (latest != null && !latest.ended().isDone()) {
            latest.tick();
        }
        if (!isAnswering()) {
            List.copyOf(whenLate).forEach(Runnable::run);
        }
    }

    private void connect() {
        if (!closed) {
            locator.locate().thenAccept(this::open).exceptionally(failure -> {
                retry(failure);
                return null;
            });
        }
    }

    private void open(List<Shard> shards) {
        Session opening = new Session(shards, deadlines, meter, this::refused);
        latest = opening;
        opening.ended().thenAccept(this::retry);
        opening.open(dialer, url.topology(), keys, listeners).whenComplete((opened, failure) -> {
            if (failure != null || closed) {
                opening.end(failure == null ? absent() : failure);
            } else if (!opening.ended().isDone()) {
                adopt(opening);
            }
        });
    }

    private void adopt(Session opened) {
        session = opened;
        loop.schedule(
                () -> {
                    if (!opened.ended().isDone()) {
                        retryMillis = FIRST_RETRY_MILLIS;
                    }
                },
                STEADY_NANOS,
                NANOSECONDS);
        onConnected.run();
    }

    private void retry(Throwable cause) {
        session = null;
        if (!closed) {
            loop.schedule(
                    this::connect, retryMillis + ThreadLocalRandom.current().nextLong(retryMillis / 4), MILLISECONDS);
            retryMillis = Math.min(2 * retryMillis, LAST_RETRY_MILLIS);
            onTrouble.accept(RedisFailure.describe(cause));
        }
    }

    private void refused(Throwable failure) {
        if (!refusalWarning.isDue()) {
            return;
        }
        if (RedisFailure.code(failure).equals("OOM")) {
            LOG.warn("Redis is full, so new answers are not shared; set its maxmemory-policy to volatile-lru");
        } else {
            LOG.warn("Redis refused a command: {}", RedisFailure.describe(failure));
        }
    }

    private static RedisFailure absent() {
        return new RedisFailure("it is not connected");
    }
}
