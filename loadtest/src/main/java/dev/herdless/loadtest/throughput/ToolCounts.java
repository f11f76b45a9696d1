package dev.herdless.loadtest.throughput;

import static dev.herdless.loadtest.rig.ChildProcess.numberIn;

import java.io.IOException;

/**
 * What wrk or h2load reports for one run. A request failed if it had a socket error, a timeout or a status of 400 or
 * more.
 */
public record ToolCounts(long sent, long completed, long bytes, long failed) {
    /** From the line that traffic.lua prints. */
    static ToolCounts ofWrk(String output) throws IOException {
        return new ToolCounts(
                numberIn(output, "sent=(\\d+)"),
                numberIn(output, "completed=(\\d+)"),
                numberIn(output, "bytes=(\\d+)"),
                numberIn(output, "failed=(\\d+)"));
    }

    static ToolCounts ofH2load(String output) throws IOException {
        if (!output.contains("Application protocol: h2")) {
            throw new IOException("The server did not speak HTTP/2:\n" + output);
        }
        return new ToolCounts(
                numberIn(output, "(\\d+) started"),
                numberIn(output, "(\\d+) done"),
                numberIn(output, "traffic: \\S+ \\((\\d+)\\) total"),
                numberIn(output, "(\\d+) failed"));
    }
}
