package dev.herdless.insight.log;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** The destination of the access log. Each write is a batch of complete lines. */
public interface LogSink {
    LogSink OFF = lines -> {};

    void write(byte[] lines) throws IOException;

    /**
     * @param setting {@code off}, {@code stdout} or the path of a file
     * @throws IllegalArgumentException if the file cannot be opened for appending
     */
    static LogSink named(String setting) {
        return switch (setting) {
            case "off" -> OFF;
            case "stdout" -> System.out::write;
            default -> file(setting);
        };
    }

    /** Reopens the file for each write, so that log rotation can move or truncate it at any time. */
    private static LogSink file(String path) {
        LogSink sink = lines -> {
            try (OutputStream out = new FileOutputStream(path, true)) {
                out.write(lines);
            }
        };
        try {
            sink.write(new byte[0]);
        } catch (IOException e) {
            throw new IllegalArgumentException("access_log: cannot write to " + e.getMessage(), e);
        }
        return sink;
    }
}
