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
 * A node's warming: the jobs of its settings and the operator's orders, all through one {@link WarmQueue}.
 *
 * <p>Event loops never take its monitor. A job finds out at the next tick how its run has ended.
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

    /** Jobs that it has already go on as they were. The fleet has been joined by now. */
    public synchronized void configure(List<WarmJob> jobs) {
        Map<WarmJob, WarmSchedule> next = new LinkedHashMap<>();
        for (WarmJob job : jobs) {
            WarmSchedule known = schedules.get(job);
            next.put(job, known != null ? known : new WarmSchedule(job, this, fleet, clock));
        }
        schedules = next;
    }

    /** Starts what is due. For a background thread, every {@link #TICK_MILLIS}. */
    public synchronized void tick() {
        queue.tick();
        schedules.values().forEach(WarmSchedule::tick);
    }

    /** Fetches what this GET would get, whatever is held, once its turn in the queue has come. */
    public CompletionStage<WarmOutcome> warm(Request request, boolean pin) {
        return queue.add(() -> cache.warm(request, pin));
    }

    /** Whether no job had a run under way at the last tick. */
    synchronized boolean isIdle() {
        return schedules.values().stream().noneMatch(WarmSchedule::isRunning);
    }

    /** Like {@link #warm}, but content with a copy that the fleet has. */
    CompletionStage<WarmOutcome> ensure(Request request, boolean pin) {
        return queue.add(() -> cache.warm(request, pin, true));
    }
}
