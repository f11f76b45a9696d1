package dev.herdless.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Given;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TagsTest {
    private static final List<String> LISTS = List.of(
            "a b c",
            "a,b,c",
            "a, b, c",
            "a ,b\tc",
            "\"a\", \"b\", \"c\"",
            "\"a\" \"b\" \"c\"",
            "\"a, b c\"",
            "\"a,b c");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Surrogate-Key",
                "Cache-Tag",
                "Cache-Groups",
                "Cache-Tags",
                "X-Cache-Tags",
                "XKey",
                "X-Magento-Tags"
            })
    void commasAndSpacesSeparateTagsInEveryField(String name) {
        for (String list : LISTS) {
            assertThat(Tags.of(new Fields().add(name, list).add(name, "d")))
                    .as(list)
                    .contains("a", "b", "c", "d");
        }
        for (String list : List.of("red shoes, a", "\"red shoes\", a", "\"red shoes\" \"a\"")) {
            assertThat(Tags.of(new Fields().add(name, list))).as(list).contains("red shoes", "red", "shoes", "a");
        }
    }

    @Test
    void anInvalidationIsReadInTheSameWays() {
        for (String list : LISTS) {
            assertThat(Tags.invalidatedBy(new Fields().add(Header.CACHE_GROUP_INVALIDATION, list)))
                    .as(list)
                    .contains("a", "b", "c");
        }
        assertThat(Tags.invalidatedBy(Given.fields("Cache-Group-Invalidation: \"a,b\"; v=1 & Cache-Tag: c")))
                .containsExactlyInAnyOrder("a,b", "a", "b");
        assertThat(Tags.invalidatedBy(Given.fields("Cache-Group-Invalidation: \"product 1\"")))
                .containsExactly("product 1");
    }

    /** A plus stands between the expected tags. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Cache-Groups: "a,b";v=1, "c\\"d"       | a,b + a + b + c"d
            Cache-Groups: "a"; v=1, b              | a + b
            Surrogate-Key: a b & Cache-Tag: b , c  | a + b + a b + c
            Surrogate-Key: a,b c                   | a,b + c + a + b c + b
            Cache-Tag: a;v=1,node:7                | a;v=1 + node:7
            Cache-Tag: "a"                         | "a" + a
            Cache-Tag: caf\u00c3\u00a9             | café
            Cache-Tag: voil\u00c3\u00a0            | voilà
            """)
    void eachFieldIsAlsoParsedByItsOwnSyntax(String headers, String tags) {
        assertThat(Tags.of(Given.fields(headers))).containsExactlyInAnyOrder(tags.split(" \\+ ", -1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Cache-Groups: \"\"", "Cache-Groups: ;", "X-Magento-Tags: , ,", "Cache-Tag:", "X-Tags: a"})
    void nothingElseIsATag(String headers) {
        assertThat(Tags.of(Given.fields(headers))).isEmpty();
    }

    @Test
    void aLongListWithSpacesIsNotAlsoKeptAsOneTag() {
        List<String> tags = IntStream.range(0, 1000).mapToObj(i -> "p" + i).toList();

        assertThat(Tags.of(new Fields().add("Surrogate-Key", String.join(" ", tags))))
                .isEqualTo(tags);
    }
}
