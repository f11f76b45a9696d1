package dev.herdless.loadtest.rig;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process and its descendants. What it reads from /proc needs Linux. */
public final class ChildProcess {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);

    private final String name;
    private final ProcessBuilder builder;
    private final Path log;
    private volatile Process process;

    /** Is polled until it returns true. An IOException counts as false. */
    public interface Condition {
        boolean holds() throws IOException, InterruptedException;
    }

    ChildProcess(String name, List<String> command, Path log) throws IOException {
        this.name = name;
        this.log = log;
        Files.deleteIfExists(log);
        builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile()));
        // These variables would override the configuration file, and could name somebody's real origin or Redis.
        builder.environment().keySet().removeIf(variable -> variable.startsWith("HERDLESS_"));
        process = builder.start();
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public String output() throws IOException {
        return Files.readString(log).strip();
    }

    /** Waits for something that needs this program to be running. */
    public void await(String what, Condition condition) throws IOException, InterruptedException {
        long startNanos = System.nanoTime();
        while (!holds(condition)) {
            if (!isAlive() || System.nanoTime() - startNanos > START_LIMIT.toNanos()) {
                throw new IOException(name + " did not " + what + ". It wrote:\n" + output());
            }
            Thread.sleep(10);
        }
    }

    private static boolean holds(Condition condition) throws InterruptedException {
        try {
            return condition.holds();
        } catch (IOException notYet) {
            return false;
        }
    }

    /** Starts the same command again, once it has ended. */
    void restart() throws IOException {
        process = builder.start();
    }

    /** Sends SIGTERM. */
    public void terminate() {
        process.destroy();
    }

    /** Sends SIGKILL, to the descendants too. */
    public void kill() {
        family().toList().forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    /** Its exit status. It is killed if it has not ended within the limit. */
    public int awaitExit(Duration limit) throws InterruptedException {
        if (!process.waitFor(limit.toSeconds(), SECONDS)) {
            kill();
        }
        return process.exitValue();
    }

    /** User and system time, of every process and thread. */
    public Duration cpu() {
        return family().flatMap(member -> member.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }

    /** The time that a JVM's just-in-time compilers have run. Zero for any other program. */
    public Duration compilerCpu() {
        try (var threads = Files.list(Path.of("/proc/" + pid() + "/task"))) {
            return Duration.ofNanos(
                    threads.mapToLong(ChildProcess::compilerNanos).sum());
        } catch (IOException e) {
            throw new UncheckedIOException(name + " has ended; see " + log, e);
        }
    }

    private static long compilerNanos(Path thread) {
        try {
            if (!Files.readString(thread.resolve("comm")).contains("CompilerThre")) {
                return 0;
            }
            var statistics = Files.readString(thread.resolve("schedstat"));
            return Long.parseLong(statistics.substring(0, statistics.indexOf(' ')));
        } catch (IOException threadEnded) {
            return 0;
        }
    }

    public long residentBytes() throws IOException {
        return statusBytes(pid(), "VmRSS");
    }

    public long peakResidentBytes() throws IOException {
        return statusBytes(pid(), "VmHWM");
    }

    /** The highest peak among this process and its descendants. */
    long largestPeakResidentBytes() throws IOException {
        long largest = 0;
        for (var member : family().toList()) {
            largest = Math.max(largest, statusBytes(member.pid(), "VmHWM"));
        }
        return largest;
    }

    /** Starts {@link #peakResidentBytes} again from the present size. See clear_refs in proc(5). */
    public void resetPeakResident() throws IOException {
        Files.writeString(Path.of("/proc/" + pid() + "/clear_refs"), "5");
    }

    public long openFiles() throws IOException {
        try (var descriptors = Files.list(Path.of("/proc/" + pid() + "/fd"))) {
            return descriptors.count();
        }
    }

    private static long statusBytes(long pid, String field) throws IOException {
        return 1024 * numberIn(Files.readString(Path.of("/proc/" + pid + "/status")), field + ":\\s+(\\d+) kB");
    }

    /** The number that the pattern's first group matches in a tool's output. Throws if there is none. */
    public static long numberIn(String output, String pattern) throws IOException {
        var match = Pattern.compile(pattern).matcher(output);
        if (!match.find()) {
            throw new IOException("Found no " + pattern + " in:\n" + output);
        }
        return Long.parseLong(match.group(1));
    }

    private Stream<ProcessHandle> family() {
        return Stream.concat(Stream.of(process.toHandle()), process.descendants());
    }
}
