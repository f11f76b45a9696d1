package dev.herdless.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Map;

/** How a command ended, with its output stripped of the last line end. */
record Outcome(int status, String out, String err) {
    /** Runs it in this JVM. */
    static Outcome of(Map<String, String> variables, Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = new Main(new Terminal(variables, new PrintWriter(out, true), new PrintWriter(err, true)))
                .execute(Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new Outcome(status, out.toString().strip(), err.toString().strip());
    }

    static Outcome done(String out) {
        return new Outcome(0, out, "");
    }
}
