package dev.herdless.cli;

import picocli.CommandLine.ExitCode;

/** Ends a command with its message, and no stack trace. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int exitStatus;

    Failure(String message) {
        this(message, ExitCode.SOFTWARE);
    }

    private Failure(String message, int exitStatus) {
        super(message, null, false, false);
        this.exitStatus = exitStatus;
    }

    static Failure ofUsage(String message) {
        return new Failure(message, ExitCode.USAGE);
    }

    int exitStatus() {
        return exitStatus;
    }
}
