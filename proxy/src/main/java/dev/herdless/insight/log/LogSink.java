package dev.herdless.insight.log;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Where the access log's lines go, many whole lines at a time. */
public interface LogSink {
    LogSink OFF = lines -> {};

    void write(byte[] lines) throws IOException;

    /**
     * @param setting {@code off}, {@code stdout} or the path of a file
     * @throws IllegalArgumentException if the file cannot be appended to now
     */
    static LogSink named(String setting) {
        return switch (setting) {
            case "off" -> OFF;
            case "stdout" -> System.out::write;
            default -> file(setting);
        };
    }

    /** The file is opened anew for each write, so it can be moved away or truncated at any time. */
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
