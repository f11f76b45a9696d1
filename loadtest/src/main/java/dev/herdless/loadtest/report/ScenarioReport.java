package dev.herdless.loadtest.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One scenario's findings. Progress goes to standard error, so standard output is Markdown alone. */
public final class ScenarioReport {
    private final List<Table> tables = new ArrayList<>();
    private final Map<String, Chart> charts = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();
    private boolean passed = true;

    public Table table(String title, String... columns) {
        var table = new Table(title, List.of(columns));
        tables.add(table);
        return table;
    }

    public Chart chart(String fileName, String title, String unit) {
        var chart = new Chart(title, unit);
        charts.put(fileName + ".svg", chart);
        return chart;
    }

    public void progress(String line) {
        System.err.println("  " + line);
    }

    public void note(String line) {
        notes.add(line);
    }

    /**
     * Fails the scenario unless this holds. Use it only for what must hold on any machine: a figure that depends on the
     * machine's speed is reported but not checked.
     */
    public void expect(boolean holds, String expectation) {
        if (!holds) {
            fail("expected " + expectation);
        }
    }

    public void fail(String cause) {
        passed = false;
        progress("FAILED: " + cause);
        note("**FAILED:** " + cause);
    }

    public boolean passed() {
        return passed;
    }

    /** Prints the tables and notes, and writes them and the charts into the directory. */
    public void publish(Path directory, String name) throws IOException {
        var markdown = new StringBuilder();
        tables.stream().filter(table -> !table.isEmpty()).forEach(table -> markdown.append(table.markdown() + "\n"));
        notes.forEach(note -> markdown.append("- ").append(note).append('\n'));
        System.out.println("\n" + markdown);
        Files.createDirectories(directory);
        Files.writeString(directory.resolve(name + ".md"), markdown);
        for (var chart : charts.entrySet()) {
            if (!chart.getValue().isEmpty()) {
                Files.writeString(
                        directory.resolve(chart.getKey()), chart.getValue().svg());
            }
        }
    }
}
