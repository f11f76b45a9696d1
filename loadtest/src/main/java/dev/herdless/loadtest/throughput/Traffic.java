package dev.herdless.loadtest.throughput;

import dev.herdless.loadtest.load.LoadRequest;
import java.util.Locale;

/** A stream of like requests, and what a correct cache does with them. Unless told otherwise: hits on 1,000 keys. */
public final class Traffic {
    /** Stands for the key's number, anywhere in the request. Eight digits replace it, so a body keeps its length. */
    public static final String KEY = "{number}";

    /** Stands for the variant's number, in a header. */
    public static final String VARIANT = "{variant}";

    /** What the origin sees of the requests. */
    public enum Fate {
        /** Nothing. */
        HIT,
        /** Nothing, and most answers say that they came from Redis. */
        HIT_FROM_REDIS,
        /** Every one. */
        PASS,
        /** Every one, since each key is new; but not a second request for it. */
        MISS,
        /** Some. */
        MIXED;

        boolean isHit() {
            return this == HIT || this == HIT_FROM_REDIS;
        }
    }

    /** How the next key is chosen. */
    public enum Pick {
        IN_TURN,
        RANDOM,
        ZIPF
    }

    public enum Protocol {
        PLAIN,
        TLS,
        /** Over TLS, with {@link #STREAMS} streams on each connection. */
        HTTP2
    }

    static final int STREAMS = 4;

    LoadRequest request;
    int keys = 1000;
    int variants = 1;
    Fate fate = Fate.HIT;
    Pick pick = Pick.IN_TURN;
    Protocol protocol = Protocol.PLAIN;
    int connections = 64;
    int leastSeconds = 1;
    String settings = "";

    /** Adds a browser's headers, but for Accept-Encoding: every contender is to send the same bytes. */
    public Traffic(LoadRequest request) {
        this.request = request.with(
                        "User-Agent",
                        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
                                + " Safari/537.36")
                .with("Accept", "application/json, text/plain, */*")
                .with("Accept-Language", "en-US,en;q=0.9")
                .with("Referer", "https://shop.example.com/products")
                .with("Sec-Fetch-Mode", "cors")
                .with("Sec-Fetch-Site", "same-site");
    }

    public Traffic header(String name, String value) {
        request = request.with(name, value);
        return this;
    }

    public Traffic keys(int count) {
        keys = count;
        return this;
    }

    public Traffic variants(int perKey) {
        variants = perKey;
        return this;
    }

    public Traffic fate(Fate expected) {
        fate = expected;
        return this;
    }

    public Traffic pick(Pick how) {
        pick = how;
        return this;
    }

    public Traffic over(Protocol wire) {
        protocol = wire;
        return this;
    }

    public Traffic connections(int count) {
        connections = count;
        return this;
    }

    /** For traffic that a short round would misjudge. */
    public Traffic leastSeconds(int perRound) {
        leastSeconds = perRound;
        return this;
    }

    /** The YAML that Herdless needs for it. */
    public Traffic settings(String yaml) {
        settings = yaml;
        return this;
    }

    public boolean needsTls() {
        return protocol != Protocol.PLAIN;
    }

    int distinctRequests() {
        return keys * variants;
    }

    int mostUnderWay() {
        return protocol == Protocol.HTTP2 ? connections * STREAMS : connections;
    }

    LoadRequest request(long number) {
        return request.replace(KEY, String.format(Locale.ROOT, "%08d", number % keys))
                .replace(VARIANT, Long.toString(number / keys % variants));
    }
}
