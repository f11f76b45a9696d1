package dev.herdless.cache;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Optional;

/**
 * The moments that a line of a crontab names. The library is asked about local times only, and what a change of the
 * clocks means is decided here: a time that is skipped runs as the clocks jump, and one that comes twice runs once. A
 * line for every hour is a rhythm and not a time of day, so it goes on through the repeated hour.
 */
public final class Crontab {
    private final ExecutionTime times;
    private final boolean everyHour;

    /** @throws IllegalArgumentException if it is not five fields as in a crontab */
    public Crontab(String line) {
        times = ExecutionTime.forCron(
                new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX)).parse(line));
        everyHour = line.strip().matches("\\S+\\s+(\\*|\\*/1|0-23)\\s.*");
    }

    /** The first that is later than {@code after}. Empty if the line names a day that never comes. */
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

    private Optional<LocalDateTime> nextTime(LocalDateTime after) {
        return times.nextExecution(after.atZone(ZoneOffset.UTC)).map(ZonedDateTime::toLocalDateTime);
    }

    private List<Instant> momentsOf(LocalDateTime time, ZoneId zone) {
        ZoneOffsetTransition change = zone.getRules().getTransition(time);
        if (change != null && change.isGap()) {
            return List.of(change.getInstant());
        }
        Instant first = time.atZone(zone).toInstant();
        return change != null && everyHour ? List.of(first, time.toInstant(change.getOffsetAfter())) : List.of(first);
    }
}
