package dev.herdless.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;

@PropertyDefaults(tries = 500)
class ParserPropertiesTest {
    @Provide
    Arbitrary<String> noise() {
        return joined(
                ",",
                ";",
                "=",
                " ",
                "\"",
                "\\",
                "-",
                "*",
                "(",
                ")",
                ":",
                "0",
                "7",
                "99999999999999999999",
                "\u00e9",
                "\t",
                "q=",
                "W/",
                "max-age",
                "no-cache",
                "bytes=",
                "gzip",
                "?0");
    }

    @Provide
    Arbitrary<String> paths() {
        return joined("/", "/", ".", "..", "a", "%2e", "%2F", "%41", "%25", "%c3", "\u00e9", ";")
                .map(path -> "/" + path);
    }

    @Property(seed = "1")
    void noValueBreaksAParser(@ForAll("noise") String value) {
        Fields fields = new Fields();
        Stream.of(Header.values()).forEach(header -> fields.add(header, value));

        assertThat(Directives.of(fields).seconds("max-age")).isBetween(Directives.ABSENT, 1L << 31);
        assertThat(Objects.requireNonNullElse(Directives.targeted(fields), Directives.NONE)
                        .seconds("max-age"))
                .isBetween(Directives.ABSENT, 1L << 31);
        assertThat(Tags.of(fields)).doesNotContain("").doesNotHaveDuplicates();
        assertThat(HttpDate.parse(value)).isEmpty();
        assertThat(new ResponseHead(503, fields).retryAfterSeconds(0)).isNotNegative();
        assertThat(Validators.notModified(fields, fields)).isTrue();
        AcceptEncoding accepted = AcceptEncoding.of(fields);
        assertThat(accepted.best() == Coding.IDENTITY || accepted.acceptable().contains(accepted.best()))
                .isTrue();
    }

    @Property(seed = "2")
    void nothingOnAnotherLineHidesPrivate(@ForAll("noise") String before, @ForAll("noise") String after) {
        Fields fields = new Fields()
                .add(Header.CACHE_CONTROL, before)
                .add(Header.CACHE_CONTROL, "Private")
                .add(Header.CACHE_CONTROL, after);

        assertThat(Directives.of(fields).has("private")).isTrue();
    }

    @Property(seed = "3")
    void nothingOnAnotherLineHidesANameInVary(@ForAll("noise") String before, @ForAll("noise") String after) {
        Vary vary = Vary.of(new Fields()
                .add(Header.VARY, before)
                .add(Header.VARY, "Accept")
                .add(Header.VARY, after)
                .members(Header.VARY));

        assertThat(vary.names().contains("accept") || vary.matchesNothing()).isTrue();
    }

    @Property(seed = "4")
    void aSecondMaxAgeNeverLengthensALifetime(@ForAll @IntRange(max = 100) int seconds, @ForAll("noise") String other) {
        assertThat(Directives.parse("max-age=" + seconds + ", max-age=" + other).seconds("max-age"))
                .isBetween(0L, (long) seconds);
    }

    @Property(seed = "5")
    void aRangeNeverLeavesItsBody(
            @ForAll @IntRange(min = -2, max = 12) int first,
            @ForAll("noise") String last,
            @ForAll @IntRange(max = 10) int size) {
        if (ByteRange.select("bytes=" + (first < 0 ? "" : first) + "-" + last, size) instanceof ByteRange.Part part) {
            assertThat(part.from()).isBetween(Math.max(0, first), size - 1);
            assertThat(part.to()).isBetween(part.from() + 1, size);
        }
    }

    @Property(seed = "6")
    void aNormalPathHasNoDotSegmentsAndStaysAsItIs(@ForAll("paths") String target) {
        String path = Targets.normalPath(target);

        assertThat(path).startsWith("/").doesNotContain("//").doesNotContainPattern("/\\.\\.?(/|$)");
        assertThat(Targets.normalPath(path)).isEqualTo(path);
    }

    @Property(seed = "7")
    void aDateIsReadAsItWasWritten(@ForAll @LongRange(max = 1L << 33) long seconds) {
        assertThat(HttpDate.parse(HttpDate.format(seconds * 1000))).hasValue(seconds * 1000);
    }

    @Property(seed = "8")
    void aHeadIsReadAsItWasEncoded(@ForAll @Size(max = 5) List<@From("noise") String> values) {
        Fields fields = new Fields();
        values.forEach(value -> fields.add("x-Name", value));

        ResponseHead head = EncodedHead.read(
                        EncodedHead.of(new ResponseHead(299, "", fields)).bytes())
                .decoded();

        assertThat(head.status()).isEqualTo(299);
        assertThat(head.fields().lines("x-name")).isEqualTo(values);
    }

    @Property(seed = "9", tries = 30)
    void aBodyIsTheSameHoweverItWasSplit(
            @ForAll @Size(max = 5) List<@IntRange(max = 300_000) Integer> partSizes, @ForAll boolean offHeap) {
        byte[] bytes = new byte[partSizes.stream().mapToInt(size -> size).sum()];
        new Random(bytes.length).nextBytes(bytes);
        Body.Builder builder = new Body.Builder(-1);
        partSizes.forEach(size -> builder.write(bytes, builder.size(), size));
        Body body = builder.build();
        if (offHeap) {
            body.moveOffHeap();
        }

        assertThat(Arrays.equals(body.toByteArray(), bytes)).isTrue();
        assertThat(body).isEqualTo(Body.of(bytes));
    }

    private static Arbitrary<String> joined(String... pieces) {
        return Arbitraries.of(pieces).list().ofMaxSize(8).map(list -> String.join("", list));
    }
}
