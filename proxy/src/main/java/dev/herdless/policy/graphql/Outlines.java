package dev.herdless.policy.graphql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.herdless.http.Digest;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Outline}s of recent documents, by the first half of each document's SHA-256. They save parsing a document for each
 * set of variables, and they tell what a persisted query is, whose request has only the hash. Thread-safe.
 */
public final class Outlines {
    private static final int MAX_BYTES = 4 * 1024 * 1024;
    private static final int MAX_SHARED_BYTES = 16 * 1024;
    private static final int MAX_SHARED_PER_HOUR = 10_000;
    private static final Pattern SHA_256 = Pattern.compile("[0-9a-f]{64}");
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
            .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .build();

    private final Cache<Digest, Outline> outlines = Caffeine.newBuilder()
            .maximumWeight(MAX_BYTES)
            .<Digest, Outline>weigher((hash, outline) -> outline.weight())
            .executor(Runnable::run)
            .build();

    /** An outline in use is shared again every hour, so that it outlasts its time in Redis. */
    private final Cache<Digest, Boolean> sharedLately = Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofHours(1))
            .executor(Runnable::run)
            .build();

    private final BiConsumer<Digest, byte[]> share;

    /** @param share takes what other nodes can give to {@link #learn} */
    public Outlines(BiConsumer<Digest, byte[]> share) {
        this.share = share;
    }

    /** The key of the document that a request names by its hash alone; null if the request has a document, or no valid hash. */
    public static @Nullable Digest keyOf(GraphQlRequest.Operation operation) {
        String hash = operation.hash();
        return operation.query() == null
                        && hash != null
                        && SHA_256.matcher(hash).matches()
                ? Digest.parse(hash)
                : null;
    }

    /** Null if the operation has only a hash that is not known, or a hash that is not its document's. */
    public @Nullable Outline find(GraphQlRequest.Operation operation) {
        String text = operation.query();
        String hash = operation.hash();
        Digest key = text == null ? keyOf(operation) : Digest.of(text);
        if (key == null || (text != null && hash != null && !hash.equals(Digest.wholeSha256(text)))) {
            return null;
        }
        Outline outline = text == null ? outlines.getIfPresent(key) : outlines.get(key, unused -> Outline.of(text));
        if (outline != null && hash != null && !outline.operations().isEmpty()) {
            share(key, outline, text != null);
        }
        return outline;
    }

    /** Returns false if the bytes are empty or damaged. */
    public boolean learn(Digest key, byte[] shared) {
        try {
            Outline outline = JSON.readValue(shared, Outline.class);
            if (outline != null) {
                outlines.put(key, outline);
            }
            return outline != null;
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** A client registers a query after a failure, which may have emptied Redis too. So that always shares it. */
    private void share(Digest key, Outline outline, boolean registered) {
        boolean due = sharedLately.getIfPresent(key) != null
                ? registered
                : sharedLately.estimatedSize() < MAX_SHARED_PER_HOUR;
        if (due) {
            sharedLately.put(key, true);
            byte[] bytes = JSON.valueToTree(outline).toString().getBytes(UTF_8);
            if (bytes.length <= MAX_SHARED_BYTES) {
                share.accept(key, bytes);
            }
        }
    }
}
