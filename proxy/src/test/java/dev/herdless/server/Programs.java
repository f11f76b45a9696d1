package dev.herdless.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs real clients, and openssl, in a test's folder. */
record Programs(Path folder) {
    /** @param output both streams, one character per byte */
    record Ended(int status, String output) {}

    /** @param command its words are separated by single spaces */
    String run(String command) {
        Ended ended = attempt(command, "");
        assertThat(ended.status()).as(ended.output()).isZero();
        return ended.output();
    }

    Ended attempt(String command, String input) {
        try {
            Path output = Files.createTempFile(folder, "output", "");
            ProcessBuilder builder = new ProcessBuilder(command.split(" "))
                    .directory(folder.toFile())
                    .redirectInput(
                            Files.writeString(folder.resolve("input"), input).toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile());
            builder.environment().put("no_proxy", "localhost,127.0.0.1");
            Process process = builder.start();
            if (!process.waitFor(60, SECONDS)) {
                process.destroyForcibly();
                throw new AssertionError(command + " did not end");
            }
            return new Ended(process.exitValue(), Files.readString(output, ISO_8859_1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Makes NAME.key, and NAME.crt for localhost. */
    void makePair(String name) {
        run("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out " + name + ".key");
        certify(name);
    }

    void certify(String name) {
        run("openssl req -x509 -key " + name + ".key -out " + name + ".crt -subj /CN=" + name
                + " -addext subjectAltName=DNS:localhost,IP:127.0.0.1");
    }

    /** The settings that serve NAME.crt. */
    String tls(String name) {
        return "tls: {listen: '127.0.0.1:0', certificate: '%s.crt', key: '%1$s.key'}\n".formatted(folder.resolve(name));
    }
}
