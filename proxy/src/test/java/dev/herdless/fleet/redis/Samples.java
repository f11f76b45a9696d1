package dev.herdless.fleet.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.herdless.fleet.protocol.Tokens;
import dev.herdless.http.Body;
import dev.herdless.http.Coding;
import dev.herdless.http.Digest;
import dev.herdless.http.EncodedHead;
import dev.herdless.http.Fields;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Vary;
import dev.herdless.policy.Freshness;
import dev.herdless.policy.key.Key;
import dev.herdless.policy.key.Preferences;
import dev.herdless.policy.route.Provenance;
import dev.herdless.store.Envelope;
import dev.herdless.store.Purge;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

final class Samples {
    static final Key KEY = key("/products/7");
    static final Body BODY = Body.of("hello".getBytes(UTF_8));

    static final Provenance PROVENANCE = new Provenance(List.of(7L), List.of("sort_query"), true);

    private Samples() {}

    static Key key(String resource) {
        return new Key(resource, 1, false, "shop.test", Key.Audience.EVERYONE, "", Preferences.NONE);
    }

    static Key inRegion(Key key, String region) {
        Fields request = new Fields();
        request.add("X-Region", region);
        return key.varying(Vary.of(List.of("X-Region")), request, "127.0.0.1");
    }

    static Body randomBody(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return Body.of(bytes);
    }

    static Envelope envelope(Key key, Body body, Freshness freshness, long nonce, long position) {
        Fields fields = new Fields();
        fields.add("Content-Type", "text/plain");
        EncodedHead head = EncodedHead.of(new ResponseHead(200, fields));
        return new Envelope(
                Tokens.RANDOM.next(),
                key,
                head,
                body,
                Coding.IDENTITY,
                List.of("shop", "신발"),
                freshness,
                PROVENANCE,
                nonce,
                position);
    }

    static Purge url(Key key) {
        return new Purge(Set.of(key.resourceDigest()), Set.of(), Set.of(), false, false);
    }

    /** Of {@code /0}, {@code /1} and so on. */
    static Purge urls(int count) {
        Set<Digest> resources =
                IntStream.range(0, count).mapToObj(i -> Digest.of("/" + i)).collect(toSet());
        return new Purge(resources, Set.of(), Set.of(), false, false);
    }

    static Purge tag(String tag) {
        return new Purge(Set.of(), Set.of(), Set.of(tag), false, false);
    }
}
