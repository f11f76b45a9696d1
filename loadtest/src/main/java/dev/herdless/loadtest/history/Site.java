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

/** What the origin answers, without a transport. Thread-safe. */
public final class Site {
    static final String FETCH_FIELD = "x-fetch";
    static final String COOKIE = "visit=";

    private static final byte[] NO_BODY = {};

    /** @param fetch to be ended by the caller; null for a write */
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

    /** The fetch that these fields of an answer name. */
    public static int fetchId(Fields answer) {
        return number(answer, FETCH_FIELD);
    }

    /** Gives the pages a new version, and returns it. */
    public synchronized long change(List<Page> pages) {
        latestVersion++;
        pages.forEach(page -> versions.put(page, latestVersion));
        return latestVersion;
    }

    /** What it does when nothing is wrong with it. */
    public Behaviour healthyBehaviour(String path, RandomGenerator random) {
        if (page(path).kind() != Page.Kind.SOMETIMES_PRIVATE || random.nextInt(5) < 3) {
            return Behaviour.PROMPT;
        }
        return random.nextBoolean() ? Behaviour.COOKIE : Behaviour.PRIVATE;
    }

    /** Whatever its conduct, the write happens. */
    public Response put(Fields request, Behaviour behaviour) {
        Write write = history.write(number(request, Read.ID_FIELD));
        write.version = change(write.changed);
        Fields fields = new Fields();
        if (write.changed.size() > 1 && behaviour != Behaviour.ERROR) {
            fields.add(Header.CACHE_GROUP_INVALIDATION, '"' + write.page.tag() + '"');
        }
        return new Response(behaviour == Behaviour.ERROR ? 503 : 200, fields, NO_BODY, null);
    }

    /** Goes by the fields as they came, not by what the client is known to have sent. */
    public Response get(String path, Fields request, Behaviour behaviour, long nowNanos) {
        Page page = page(path);
        RecordedFetch fetch = history.fetch(number(request, Read.ID_FIELD), behaviour, nowNanos);
        if (behaviour == Behaviour.ERROR) {
            return new Response(503, new Fields(), NO_BODY, fetch);
        }
        String credential = request.get(Header.AUTHORIZATION);
        int caller = credential == null ? 0 : Integer.parseInt(credential.substring(Read.BEARER.length()));
        VersionedBody document = new VersionedBody(
                VersionedBody.about(
                        page, caller, request.lines("accept-language").get(0)),
                version(page));
        String etag = "\"" + document.about() + ":" + document.version() + "\"";
        Fields fields = fields(page, caller, fetch).add(Header.ETAG, etag);
        return behaviour != Behaviour.CUT && etag.equals(request.get(Header.IF_NONE_MATCH))
                ? new Response(304, fields, NO_BODY, fetch)
                : new Response(200, fields, document.toBytes(fillerBytes.applyAsInt(page)), fetch);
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
