package dev.herdless.loadtest.throughput;

import static dev.herdless.loadtest.rig.Program.numberIn;

import java.io.IOException;

/** What a load tool says of one run. Failed: a socket error, a timeout, or a status of 400 or more. */
public record Counts(long sent, long answered, long bytes, long failed) {
    /** From the line that traffic.lua prints. */
    static Counts ofWrk(String output) throws IOException {
        return new Counts(
                numberIn(output, "sent=(\\d+)"),
                numberIn(output, "answered=(\\d+)"),
                numberIn(output, "bytes=(\\d+)"),
                numberIn(output, "failed=(\\d+)"));
    }

    static Counts ofH2load(String output) throws IOException {
        if (!output.contains("Application protocol: h2")) {
            throw new IOException("The server did not speak HTTP/2:\n" + output);
        }
        return new Counts(
                numberIn(output, "(\\d+) started"),
                numberIn(output, "(\\d+) done"),
                numberIn(output, "traffic: \\S+ \\((\\d+)\\) total"),
                numberIn(output, "(\\d+) failed"));
    }
}
