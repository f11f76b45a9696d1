package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.history.Checker;
import dev.herdless.loadtest.history.History;
import dev.herdless.loadtest.history.Trace;
import dev.herdless.loadtest.history.Verdict;
import dev.herdless.loadtest.history.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The checked histories of consecutive seeds, up to the first that broke a promise.
 *
 * @param failure its seed, the promise and a short trace; null if all held
 */
record SeedSweep(long histories, Verdict verdict, @Nullable String failure) {
    private static final int TRACE_LINES = 30;

    static SeedSweep run(long firstSeed, long count, Omission omission) {
        Verdict total = new Verdict();
        for (long done = 0; done < count; done++) {
            long seed = firstSeed + done;
            History history = Simulation.run(seed, omission);
            total.add(Checker.check(history, Simulation.TIMINGS));
            if (!total.violations().isEmpty()) {
                Violation first = total.violations().get(0);
                return new SeedSweep(
                        done + 1,
                        total,
                        "Seed " + seed + " breaks " + first + "\n" + Trace.before(first, history, TRACE_LINES));
            }
        }
        return new SeedSweep(count, total, null);
    }
}
