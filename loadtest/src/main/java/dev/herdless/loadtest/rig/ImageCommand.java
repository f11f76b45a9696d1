package dev.herdless.loadtest.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/**
 * The image's own start script, with its paths pointed at the checkout and at a file that states a container's memory
 * limit. So a node gets the sizes that the image would give it. Nothing enforces the limit, and there is no AOT cache.
 */
public final class ImageCommand {
    private ImageCommand() {}

    /** Writes the script, and returns the command that runs it. */
    static List<String> write(Rig rig, int limitMebibytes, List<String> scenarioArguments) throws IOException {
        var checkout = rig.checkout();
        var directory = rig.directory("container");
        Files.writeString(directory.resolve("memory.max"), ((long) limitMebibytes << 20) + "\n");
        var script = Files.readString(checkout.root().resolve("docker/herdless"))
                .replace(" -XX:AOTCache=/opt/herdless.aot", "")
                .replace("/tmp/herdless.admin", directory.resolve("admin").toString())
                .replace("/sys/fs/cgroup", directory.toString())
                .replace("/etc/herdless", directory.toString())
                .replace("/opt/jvm.options", quoted(checkout.jvmOptions()))
                .replace("/opt/herdless.jar", quoted(checkout.proxyJar()))
                .replace("exec java", "exec " + quoted(checkout.java()));
        var arguments = new ArrayList<>(scenarioArguments);
        arguments.addAll(checkout.jvmArguments());
        var file = Files.writeString(directory.resolve("herdless"), script);
        return List.of("env", "JDK_JAVA_OPTIONS=" + String.join(" ", arguments), "sh", file.toString());
    }

    /** The JVM argument with which the image has a node rehearse before it is ready. */
    public static String rehearsalArgument(Checkout checkout) throws IOException {
        var script = Files.readString(checkout.root().resolve("docker/herdless"));
        return "-Dherdless.rehearsalMillis=" + ChildProcess.numberIn(script, "rehearsalMillis=(\\d+)");
    }

    private static String quoted(Object word) {
        return "'" + word.toString().replace("'", "'\\''") + "'";
    }
}
