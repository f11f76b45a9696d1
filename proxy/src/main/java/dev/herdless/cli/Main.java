package dev.herdless.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.herdless.config.SettingsException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line. Exit status: 0 done, 1 failed, 2 wrong usage or configuration. */
@Command(
        name = "herdless",
        description = "A caching reverse proxy that keeps the herd off a slow API.",
        subcommands = {
            RunCommand.class,
            ValidateCommand.class,
            ExplainCommand.class,
            PurgeCommand.class,
            WarmCommand.class,
            OverrideCommand.class,
            HealthcheckCommand.class,
            RehearseCommand.class,
            HelpCommand.class
        },
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        usageHelpWidth = 100)
public final class Main {
    private final Map<String, String> variables;
    private final PrintWriter out;
    private final PrintWriter err;

    Main(Map<String, String> variables, PrintWriter out, PrintWriter err) {
        this.variables = variables;
        this.out = out;
        this.err = err;
    }

    public static void main(String[] arguments) {
        Main main = new Main(
                System.getenv(), new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8));
        System.exit(main.execute(arguments));
    }

    int execute(String... arguments) {
        CommandLine commands = new CommandLine(this)
                .setOut(out)
                .setErr(err)
                // A tag or a header may well start with @.
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(this::misused)
                .setExecutionExceptionHandler(this::failed);
        // In the annotation, every subcommand would inherit it.
        commands.getCommandSpec()
                .usageMessage()
                .footer("", "To start:  herdless run --origin http://localhost:3000 --ttl 30s");
        if (arguments.length == 0) {
            commands.usage(err);
            return ExitCode.USAGE;
        }
        return commands.execute(arguments);
    }

    Map<String, String> variables() {
        return variables;
    }

    void print(String line) {
        out.println(line);
    }

    static String version() {
        return Objects.toString(Main.class.getPackage().getImplementationVersion(), "(not from a jar)");
    }

    private int misused(ParameterException mistake, String[] arguments) {
        if (arguments[0].equals("demo")) {
            err.println("The demo is no part of this jar. Run ./herdless demo in a checkout.");
            return ExitCode.USAGE;
        }
        err.println(mistake.getMessage());
        UnmatchedArgumentException.printSuggestions(mistake, err);
        err.println("See `" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help`.");
        return ExitCode.USAGE;
    }

    private int failed(Exception exception, CommandLine command, ParseResult parsed) throws Exception {
        if (exception instanceof SettingsException) {
            err.println(exception.getMessage());
            return ExitCode.USAGE;
        }
        if (exception instanceof Failure failure) {
            err.println(failure.getMessage());
            return failure.exitStatus();
        }
        throw exception;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"herdless " + version()};
        }
    }
}
