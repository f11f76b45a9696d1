package dev.herdless.loadtest.history;

import static java.util.Objects.requireNonNull;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.loadtest.history.RecordedFetch.Behaviour;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The origin's content and responses, without any networking, for both the simulation and the chaos run. Thread-safe.
 */
public final class Site {
    static final String FETCH_FIELD = "x-fetch";
    static final String COOKIE = "visit=";

    private static final byte[] NO_BODY = {};

    /** @param fetch the caller must end it; null for a write */
    @SuppressWarnings("ArrayRecordComponent") // It is sent once, and never compared.
    public record Response(
            int status,
            Fields fields,
            byte[] body,
            @Nullable RecordedFetch fetch) {}

    private final History history;
    private final Map<String, Page> byPath = new HashMap<>();
    private final Map<Page, Long> versions = new HashMap<>();
    private final ToIntFunction<Page> fillerBytes;
    private long latestVersion;

    public Site(History history, List<Page> pages, ToIntFunction<Page> fillerBytes) {
        this.history = history;
        this.fillerBytes = fillerBytes;
        pages.forEach(page -> byPath.put(page.path(), page));
    }

    public static List<Page> groupOf(Page page, List<Page> pages) {
        return pages.stream().filter(other -> other.group() == page.group()).toList();
    }

    /** The id of the fetch that produced a response with these fields. */
    public static int fetchId(Fields response) {
        return number(response, FETCH_FIELD);
    }

    /** Gives the pages a new version, and returns it. */
    public synchronized long change(List<Page> pages) {
        latestVersion++;
        pages.forEach(page -> versions.put(page, latestVersion));
        return latestVersion;
    }

    /** Picks the origin's behaviour for a request while no fault is injected. */
    public Behaviour healthyBehaviour(String path, RandomGenerator random) {
        if (page(path).kind() != Page.Kind.SOMETIMES_PRIVATE || random.nextInt(5) < 3) {
            return Behaviour.PROMPT;
        }
        return random.nextBoolean() ? Behaviour.COOKIE : Behaviour.PRIVATE;
    }

    /** Applies the write, even if the behaviour is to respond with an error. */
    public Response put(Fields request, Behaviour behaviour) {
        Write write = history.write(number(request, Read.ID_FIELD));
        write.version = change(write.changed);
        Fields fields = new Fields();
        if (write.changed.size() > 1 && behaviour != Behaviour.ERROR) {
            fields.add(Header.CACHE_GROUP_INVALIDATION, '"' + write.page.tag() + '"');
        }
        return new Response(behaviour == Behaviour.ERROR ? 503 : 200, fields, NO_BODY, null);
    }

    /**
     * Builds the response from the headers that arrived, so a header that the proxy dropped or mixed up shows in it.
     */
    public Response get(String path, Fields request, Behaviour behaviour, long nowNanos) {
        Page page = page(path);
        RecordedFetch fetch = history.fetch(number(request, Read.ID_FIELD), behaviour, nowNanos);
        if (behaviour == Behaviour.ERROR) {
            return new Response(503, new Fields(), NO_BODY, fetch);
        }
        String credential = request.get(Header.AUTHORIZATION);
        int caller = credential == null ? 0 : Integer.parseInt(credential.substring(Read.BEARER.length()));
        VersionedBody body = new VersionedBody(
                VersionedBody.about(
                        page, caller, request.lines("accept-language").get(0)),
                version(page));
        String etag = "\"" + body.about() + ":" + body.version() + "\"";
        Fields fields = fields(page, caller, fetch).add(Header.ETAG, etag);
        return behaviour != Behaviour.CUT && etag.equals(request.get(Header.IF_NONE_MATCH))
                ? new Response(304, fields, NO_BODY, fetch)
                : new Response(200, fields, body.toBytes(fillerBytes.applyAsInt(page)), fetch);
    }

    /** Negative if the field is absent. */
    static int number(Fields fields, String name) {
        List<String> lines = fields.lines(name);
        return lines.isEmpty() ? -1 : Integer.parseInt(lines.get(0));
    }

    private static Fields fields(Page page, int caller, RecordedFetch fetch) {
        Fields fields = new Fields()
                .add(FETCH_FIELD, Integer.toString(fetch.id))
                .add(Header.CONTENT_TYPE, "text/plain")
                .add(Header.CACHE_TAG, page.tag());
        if (page.varies()) {
            fields.add(Header.VARY, "Accept-Language");
        }
        if (fetch.behaviour == Behaviour.COOKIE) {
            fields.add(Header.SET_COOKIE, COOKIE + fetch.cause.id());
        }
        if (fetch.behaviour == Behaviour.PRIVATE || (page.kind() == Page.Kind.ACCOUNT && caller != 0)) {
            fields.add(Header.CACHE_CONTROL, "private");
        } else if (page.kind() == Page.Kind.PLAIN) {
            fields.add(Header.CACHE_CONTROL, "public");
        }
        return fields;
    }

    private Page page(String path) {
        return requireNonNull(byPath.get(path), path);
    }

    private synchronized long version(Page page) {
        return versions.getOrDefault(page, 0L);
    }
}
