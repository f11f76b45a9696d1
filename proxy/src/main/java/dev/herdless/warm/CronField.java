package dev.herdless.warm;

import dev.herdless.http.Syntax;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;

/** The five fields of a cron expression, in order, with the values that each allows. */
enum CronField {
    MINUTE(0, 59, 60),
    HOUR(0, 23, 24),
    DAY(1, 31, 31),
    MONTH(1, 12, 12, "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"),
    /** Both 0 and 7 are Sunday. */
    WEEKDAY(0, 7, 7, "SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");

    private final int lowest;
    private final int highest;
    private final int period;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> names;

    CronField(int lowest, int highest, int period, String... names) {
        this.lowest = lowest;
        this.highest = highest;
        this.period = period;
        this.names = List.of(names);
    }

    /**
     * The values of a list such as {@code 1,10-30/5}, with Sunday as 0. A range whose end is below its start wraps
     * around, as {@code FRI-SUN} does.
     *
     * @throws IllegalArgumentException naming what is wrong
     */
    BitSet parse(String list) {
        BitSet values = new BitSet();
        for (String item : list.split(",", -1)) {
            boolean hasStep = item.contains("/");
            long step = hasStep ? Syntax.number(Syntax.after(item, '/')) : 1;
            if (step < 1) {
                throw new IllegalArgumentException("a step must be a number above 0");
            }
            String range = Syntax.before(item, '/');
            boolean all = range.equals("*") || (range.isEmpty() && hasStep);
            int first = all ? lowest : value(Syntax.before(range, '-'));
            int last = range.contains("-") ? value(Syntax.after(range, '-')) : all || hasStep ? highest : first;
            for (long value = first; value <= (last < first ? last + period : last); value += step) {
                values.set(lowest + (int) (value - lowest) % period);
            }
        }
        return values;
    }

    private int value(String text) {
        int named = names.indexOf(text.toUpperCase(Locale.ROOT));
        long value = named >= 0 ? lowest + named : Syntax.number(text);
        if (value < lowest || value > highest) {
            throw new IllegalArgumentException("the " + name().toLowerCase(Locale.ROOT) + " must be from " + lowest
                    + " to " + highest
                    + (names.isEmpty() ? "" : ", or " + names.get(0) + " to " + names.get(names.size() - 1)));
        }
        return (int) value;
    }
}
