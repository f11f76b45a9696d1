package dev.herdless.loadtest.simulation;

import dev.herdless.loadtest.report.ScenarioReport;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Checkout;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.spi.ToolProvider;
import picocli.CommandLine.Command;

@Command(name = "mutate", description = "Removes one check at a time, and shows that the simulation notices.")
public final class MutateCommand implements Callable<Integer> {
    private static final long MAX_HISTORIES = 100_000;

    /** Returns the first line of the first failure, or nothing. It is a {@link Function} so that it can be called across class loaders. */
    public static final class Search implements Function<String, String> {
        @Override
        public String apply(String omission) {
            String failure =
                    SeedSweep.run(1, MAX_HISTORIES, Omission.valueOf(omission)).failure();
            return failure == null ? "" : failure.lines().findFirst().orElseThrow();
        }
    }

    private final Path checkout = Checkout.findRoot();
    private final ScenarioReport report = new ScenarioReport();
    private final Table table = report.table("Checks removed", "Check", "In", "What the checker says");

    @Override
    public Integer call() throws IOException, ReflectiveOperationException {
        for (Omission omission : Omission.values()) {
            if (omission != Omission.NONE) {
                note(omission.name(), "the model of Redis", new Search().apply(omission.name()));
            }
        }
        for (Mutant mutant : Mutant.ALL) {
            note(mutant.check(), mutant.file(), searchWith(compile(mutant)));
        }
        report.publish(checkout.resolve("loadtest/target/results"), "mutate");
        return report.passed() ? 0 : 1;
    }

    private void note(String check, String place, String failure) {
        report.progress(check + ": " + failure);
        report.expect(!failure.isEmpty(), "a broken promise without " + check);
        table.row(check, place, failure);
    }

    /** Returns the directory of the classes. It is a new one, since an earlier run's classes would be loaded too. */
    private Path compile(Mutant mutant) throws IOException {
        Path directory =
                Files.createTempDirectory(Files.createDirectories(checkout.resolve("loadtest/target/mutants")), "");
        Path source =
                Files.writeString(directory.resolve(Path.of(mutant.file()).getFileName()), mutant.source(checkout));
        int status = ToolProvider.findFirst("javac")
                .orElseThrow(() -> new IOException("this needs a JDK, with its compiler"))
                .run(System.out, System.err, "-proc:none", "-cp", classPath(), "-d", "" + directory, "" + source);
        if (status != 0) {
            throw new IOException("the copy of " + mutant.file() + " does not compile");
        }
        return directory;
    }

    /** Loads all classes again, with the patched classes first. */
    @SuppressWarnings("unchecked")
    private static String searchWith(Path patched) throws IOException, ReflectiveOperationException {
        List<URL> urls = new ArrayList<>(List.of(patched.toUri().toURL()));
        for (String entry : classPath().split(File.pathSeparator, -1)) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        try (var loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Object search =
                    loader.loadClass(Search.class.getName()).getConstructor().newInstance();
            return ((Function<String, String>) search).apply(Omission.NONE.name());
        }
    }

    private static String classPath() {
        return System.getProperty("java.class.path");
    }
}
