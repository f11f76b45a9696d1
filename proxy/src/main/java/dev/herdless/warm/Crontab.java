package dev.herdless.warm;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A parsed cron expression, which computes the times at which a job runs.
 *
 * <p>When daylight saving time skips a job's time, the job runs at the moment the clocks jump. When its time occurs
 * twice, it runs once. An expression that matches every hour is meant as an interval and not as a time of day, so it
 * also runs during the repeated hour.
 */
public final class Crontab {
    private static final String NOT_FIVE_FIELDS =
            "is not five fields (minute, hour, day, month, weekday) such as \"50 23 * * *\"";

    private static final String EVERY = "\\*(/1)?";

    /** The rarest day is 29 February, which comes at least this often. */
    private static final int LONGEST_WAIT_YEARS = 8;

    private final BitSet minutes;
    private final BitSet hours;
    private final BitSet days;
    private final BitSet months;
    private final BitSet weekdays;

    /** Where neither the day nor the weekday is a star, it is enough for one of them to match (POSIX). */
    private final boolean eitherDay;

    /**
     * @throws IllegalArgumentException with a message that reads on after the expression, as in "is not five fields"
     */
    public Crontab(String line) {
        String[] fields = expandNickname(line.strip()).split("\\s+", -1);
        if (fields.length != CronField.values().length) {
            throw new IllegalArgumentException(NOT_FIVE_FIELDS);
        }
        try {
            minutes = CronField.MINUTE.parse(fields[0]);
            hours = CronField.HOUR.parse(fields[1]);
            days = CronField.DAY.parse(fields[2]);
            months = CronField.MONTH.parse(fields[3]);
            weekdays = CronField.WEEKDAY.parse(fields[4]);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(NOT_FIVE_FIELDS + ": " + e.getMessage(), e);
        }
        eitherDay = !fields[2].matches(EVERY) && !fields[4].matches(EVERY);
    }

    /** The first run later than {@code after}. Empty if the expression names a date that does not exist. */
    public Optional<Instant> next(Instant after, ZoneId zone) {
        LocalDateTime now = LocalDateTime.ofInstant(after, zone);
        ZoneOffsetTransition repeat = zone.getRules().getTransition(now);
        // Within a repeated hour, an earlier time of day may still be to come.
        Optional<LocalDateTime> time =
                nextTime(repeat == null ? now : repeat.getDateTimeAfter().minusSeconds(1));
        Instant first = Instant.MAX;
        for (; time.isPresent(); time = nextTime(time.get())) {
            List<Instant> moments = momentsOf(time.get(), zone);
            for (Instant moment : moments) {
                if (moment.isAfter(after) && moment.isBefore(first)) {
                    first = moment;
                }
            }
            if (moments.get(0).isAfter(after)) {
                return Optional.of(first);
            }
        }
        return Optional.empty();
    }

    private static String expandNickname(String line) {
        if (!line.startsWith("@")) {
            return line;
        }
        return switch (line.toLowerCase(Locale.ROOT)) {
            case "@hourly" -> "0 * * * *";
            case "@daily", "@midnight" -> "0 0 * * *";
            case "@weekly" -> "0 0 * * 0";
            case "@monthly" -> "0 0 1 * *";
            case "@yearly", "@annually" -> "0 0 1 1 *";
            case "@reboot" ->
                throw new IllegalArgumentException("names no time; remove cron, and the URL is fetched once at start");
            default ->
                throw new IllegalArgumentException(
                        NOT_FIVE_FIELDS + ", nor @hourly, @daily, @midnight, @weekly, @monthly, @yearly or @annually");
        };
    }

    private Optional<LocalDateTime> nextTime(LocalDateTime after) {
        LocalDateTime time = after.truncatedTo(ChronoUnit.MINUTES).plusMinutes(1);
        while (time.getYear() <= after.getYear() + LONGEST_WAIT_YEARS) {
            if (!runsOn(time.toLocalDate())) {
                time = time.truncatedTo(ChronoUnit.DAYS).plusDays(1);
            } else if (!hours.get(time.getHour())) {
                time = time.truncatedTo(ChronoUnit.HOURS).plusHours(1);
            } else if (!minutes.get(time.getMinute())) {
                time = time.plusMinutes(1);
            } else {
                return Optional.of(time);
            }
        }
        return Optional.empty();
    }

    private boolean runsOn(LocalDate date) {
        boolean day = days.get(date.getDayOfMonth());
        boolean weekday = weekdays.get(date.getDayOfWeek().getValue() % 7);
        return months.get(date.getMonthValue()) && (eitherDay ? day || weekday : day && weekday);
    }

    private List<Instant> momentsOf(LocalDateTime time, ZoneId zone) {
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        if (change != null && change.isGap()) {
            return List.of(change.getInstant());
        }
        Instant first = time.atZone(zone).toInstant();
        boolean everyHour = hours.cardinality() == 24;
        return change != null && everyHour ? List.of(first, time.toInstant(change.getOffsetAfter())) : List.of(first);
    }
}
