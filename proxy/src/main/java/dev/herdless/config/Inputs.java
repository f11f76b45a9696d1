package dev.herdless.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Where settings come from. A flag overrides its environment variable, which overrides the file. */
public record Inputs(@Nullable Path file, Map<Flag, String> flags, Map<String, String> variables) {
    static final int MAX_FILE_BYTES = 4 << 20;

    /** @throws SettingsException with every mistake */
    public Settings read() {
        return read(text());
    }

    /**
     * @param yaml used in place of the file's content
     * @throws SettingsException with every mistake
     */
    public Settings read(String yaml) {
        return SettingsReader.read(new ConfigDocument(this, yaml));
    }

    /**
     * Reads only the admin API's settings, for a command that calls a running node. Mistakes elsewhere in the file are
     * ignored.
     */
    public AdminSettings readAdmin() {
        ConfigDocument document = new ConfigDocument(this, text());
        Section root = document.root();
        document.forgetMistakes();
        AdminSettings admin = SettingsReader.admin(root.section("admin"));
        document.throwIfInvalid();
        return admin;
    }

    /**
     * The file's content; empty if there is no file.
     *
     * @throws SettingsException if it cannot be read
     */
    public String text() {
        if (file == null) {
            return "";
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw unreadable("is larger than the limit of " + Units.formatSize(MAX_FILE_BYTES));
            }
            StringWriter text = new StringWriter();
            new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
            return text.toString();
        } catch (CharacterCodingException e) {
            throw unreadable("is not UTF-8 text; save it as UTF-8");
        } catch (IOException e) {
            throw unreadable(LocalFiles.whyUnreadable(file));
        }
    }

    private SettingsException unreadable(String reason) {
        return new SettingsException(List.of(file + " " + reason));
    }

    @Override
    public String toString() {
        return String.valueOf(file);
    }
}
