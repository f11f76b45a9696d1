package dev.herdless.server.connection;

import dev.herdless.budget.BufferBudget;
import dev.herdless.budget.Pressure;
import dev.herdless.budget.Refusal;
import java.util.Comparator;
import java.util.List;

/**
 * A connection or stream that holds memory and is making no progress.
 *
 * @param drop closes it, and returns its memory to the budget at once
 */
public record Stall(Kind kind, long millis, Runnable drop) {
    /** Even a quick client pauses for less than this, as when its process has to wait for a core. */
    private static final long SHORTEST_MILLIS = 150;

    public enum Kind {
        /** The client is not taking its response. */
        READER,
        /** The client has stopped partway through its request. */
        SENDER,
        /** The client's input waits for the origin. That is not its fault, so it is dropped only as a last resort. */
        HELD_UP
    }

    /**
     * Drops the longest of these stalls, for as long as the pressure calls for it. An exhausted budget is relieved until
     * new work is admitted again, so that it is not exhausted again by the next client.
     */
    static void dropLongest(List<Stall> stalls, BufferBudget budget) {
        Pressure atStart = budget.pressure();
        stalls.sort(Comparator.comparingLong(Stall::millis).reversed());
        for (Stall stall : stalls) {
            if (stall.isDue(atStart, budget.pressure())) {
                budget.count(stall.kind == Kind.READER ? Refusal.STALLED_READER : Refusal.STALLED_SENDER);
                stall.drop.run();
            }
        }
    }

    private boolean isDue(Pressure atStart, Pressure now) {
        if (millis < SHORTEST_MILLIS) {
            return false;
        }
        if (kind == Kind.HELD_UP) {
            return now == Pressure.EXHAUSTED;
        }
        return switch (now) {
            case NONE, THROTTLING -> false;
            case REFUSING -> atStart == Pressure.EXHAUSTED || millis >= 5_000;
            case HITS_ONLY -> atStart == Pressure.EXHAUSTED || millis >= 1_000;
            case EXHAUSTED -> true;
        };
    }
}
