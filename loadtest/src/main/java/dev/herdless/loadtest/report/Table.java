package dev.herdless.loadtest.report;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A Markdown table whose columns also line up in a terminal. */
public final class Table {
    private final String title;
    private final List<String> columns;
    private final List<List<String>> rows = new ArrayList<>();

    Table(String title, List<String> columns) {
        this.title = title;
        this.columns = columns;
    }

    public void row(Object... cells) {
        if (cells.length != columns.size()) {
            throw new IllegalArgumentException(Arrays.toString(cells) + " does not fit " + columns);
        }
        rows.add(Arrays.stream(cells)
                .map(cell ->
                        cell instanceof Number number ? NumberFormats.whole(number.doubleValue()) : cell.toString())
                .toList());
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    String markdown() {
        var rule = IntStream.range(0, columns.size()).mapToObj(i -> "-".repeat(width(i)));
        return "### " + title + "\n\n" + line(columns) + line(rule.toList())
                + rows.stream().map(this::line).collect(joining());
    }

    private String line(List<String> cells) {
        return IntStream.range(0, cells.size())
                .mapToObj(i -> cells.get(i) + " ".repeat(width(i) - cells.get(i).length()))
                .collect(joining(" | ", "| ", " |\n"));
    }

    private int width(int column) {
        return rows.stream()
                .map(row -> row.get(column).length())
                .reduce(columns.get(column).length(), Math::max);
    }
}
