package dev.herdless.fleet.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Locale;

/** The Lua scripts, each in the resource file of its name, with the shared files that are put after its shebang. */
enum Script {
    ACQUIRE("resource"),
    FIND("resource"),
    DROP("resource"),
    NONCE("resource"),
    VOID("resource"),
    RENEW("resource", "lease"),
    COMPLETE("resource", "lease"),
    ABANDON("resource", "lease"),
    JOIN("fleet"),
    BEAT("fleet"),
    FOLLOW("fleet"),
    APPEND("fleet"),
    PURGED("fleet"),
    PERMISSIONS,
    TURN,
    USAGE;

    private final String source;
    private final String sha1;

    Script(String... preludes) {
        String own = read(name().toLowerCase(Locale.ROOT));
        int afterShebang = own.indexOf('\n') + 1;
        StringBuilder text = new StringBuilder(own.substring(0, afterShebang));
        for (String prelude : preludes) {
            text.append(read(prelude));
        }
        source = text.append(own, afterShebang, own.length()).toString();
        sha1 = Base16.digest(source.getBytes(UTF_8));
    }

    String source() {
        return source;
    }

    String sha1() {
        return sha1;
    }

    private static String read(String name) {
        try (InputStream file = requireNonNull(Script.class.getResourceAsStream(name + ".lua"))) {
            return new String(file.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
