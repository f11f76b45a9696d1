package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The project that this jar was built in, and the JVM that runs its proxy. */
public record Checkout(Path root, Path java, List<String> jvmArguments) {
    private static final Path INSTALLED_JDKS = Path.of("/usr/lib/jvm");
    private static final int FIRST_WITH_AOT_CACHE_OUTPUT = 25;

    /** Found from where this class is: {@code loadtest/target/loadtest.jar} or {@code loadtest/target/classes}. */
    public static Path findRoot() {
        var code = Checkout.class.getProtectionDomain().getCodeSource().getLocation();
        return Path.of(URI.create(code.toString())).resolve("../../..").normalize();
    }

    /** The launcher of the newest among this JVM and those installed as Debian installs them. */
    public static Path newestJava() throws IOException {
        var newest = Path.of(System.getProperty("java.home"));
        if (Files.isDirectory(INSTALLED_JDKS)) {
            try (var homes = Files.newDirectoryStream(INSTALLED_JDKS)) {
                for (var home : homes) {
                    if (Files.isExecutable(home.resolve("bin/java")) && release(home) > release(newest)) {
                        newest = home;
                    }
                }
            }
        }
        return newest.resolve("bin/java");
    }

    private static long release(Path home) throws IOException {
        var file = home.resolve("release");
        return Files.exists(file) ? ChildProcess.numberIn(Files.readString(file), "JAVA_VERSION=\"(\\d+)") : 0;
    }

    public Path results() {
        return root.resolve("loadtest/target/results");
    }

    Path jvmOptions() {
        return root.resolve("config/jvm.options");
    }

    Path proxyJar() {
        return root.resolve("proxy/target/herdless.jar");
    }

    /** The command that runs the proxy as the launcher does. Later arguments override earlier ones. */
    List<String> herdless(List<String> scenarioArguments) {
        var command = new ArrayList<>(List.of("env", "MALLOC_ARENA_MAX=2", java.toString()));
        var options = jvmOptions();
        if (Files.exists(options)) {
            command.add("@" + options);
        }
        command.addAll(scenarioArguments);
        command.addAll(jvmArguments);
        command.addAll(List.of("-jar", proxyJar().toString()));
        return command;
    }

    /** Whether its Java can make the AOT cache that the image starts with. */
    public boolean hasAotCache() throws IOException {
        return release(java.toRealPath().resolve("../..").normalize()) >= FIRST_WITH_AOT_CACHE_OUTPUT;
    }

    /** The command that runs this jar. */
    List<String> loadtest() {
        return List.of(
                java.toString(),
                "-jar",
                root.resolve("loadtest/target/loadtest.jar").toString());
    }
}
