package dev.herdless.warm;

import dev.herdless.cache.Cache;
import dev.herdless.cache.WarmOutcome;
import dev.herdless.fleet.Fleet;
import dev.herdless.http.Request;
import dev.herdless.runtime.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;

/**
 * Runs a node's warming. Configured jobs and requests from the admin API all go through one {@link WarmQueue}.
 *
 * <p>Event loops never take this object's lock. Instead of being called back, a job checks at the next tick how its run
 * has ended.
 */
public final class Warmer {
    public static final long TICK_MILLIS = 100;

    private final Cache cache;
    private final Fleet fleet;
    private final Clock clock;
    private final WarmQueue queue = new WarmQueue();
    private Map<WarmJob, WarmSchedule> schedules = Map.of();

    public Warmer(Cache cache, Fleet fleet, Clock clock) {
        this.cache = cache;
        this.fleet = fleet;
        this.clock = clock;
    }

    /** Replaces the jobs. An unchanged job keeps its schedule. The node must already have joined the fleet. */
    public synchronized void configure(List<WarmJob> jobs) {
        Map<WarmJob, WarmSchedule> next = new LinkedHashMap<>();
        for (WarmJob job : jobs) {
            WarmSchedule known = schedules.get(job);
            next.put(job, known != null ? known : new WarmSchedule(job, this, fleet, clock));
        }
        schedules = next;
    }

    /** Starts what is due. Call this every {@link #TICK_MILLIS} from a background thread. */
    public synchronized void tick() {
        queue.tick();
        schedules.values().forEach(WarmSchedule::tick);
    }

    /** Queues a fetch of this GET request from the origin, even if the response is already cached. */
    public CompletionStage<WarmOutcome> warm(Request request, boolean pin) {
        return queue.add(() -> cache.warm(request, pin));
    }

    /** Whether no job had a run under way at the last tick. */
    synchronized boolean isIdle() {
        return schedules.values().stream().noneMatch(WarmSchedule::isRunning);
    }

    /** Like {@link #warm}, but does not fetch if the fleet already has the entry. */
    CompletionStage<WarmOutcome> ensure(Request request, boolean pin) {
        return queue.add(() -> cache.warm(request, pin, true));
    }
}
