package dev.herdless.admin;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.Keys.ESCAPE;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The dashboard's browser of entries. */
class DashboardEntriesTest {
    @AutoClose
    static final Browser BROWSER = new Browser();

    @AutoClose
    final AdminStage stage = new AdminStage();

    @BeforeEach
    void open() {
        stage.start("defaults: {ttl: 1h}")
                .origin()
                .on("*", request -> ok().header("Cache-Tag", request.path().endsWith("0") ? "ten" : "other"));
        IntStream.range(0, 70).forEach(i -> stage.get("/p/" + i));
        BROWSER.openDashboard(stage.adminPort());
        BROWSER.awaitText("#entries-status", "Page 1: 50 entries");
    }

    @Test
    void aRowNamesTheHeadersThatKeepItApart() {
        stage.get("/versioned", "X-Api-Version: 2");

        BROWSER.find("#entry-search [name=prefix]").sendKeys("/versioned");
        BROWSER.click("#entry-search button");

        BROWSER.awaitTexts("#entry-rows small", "varies by x-api-version");
    }

    @Test
    void pagesListEachEntryOnceAndAPurgeKeepsThePage() {
        List<String> first = urls();
        BROWSER.click("#entries-next");
        BROWSER.awaitText("#entries-status", "Page 2: 20 entries");
        List<String> second = urls();
        assertThat(second).hasSize(20).doesNotContainAnyElementsOf(first);
        assertThat(BROWSER.texts("#entries .footing button")).containsExactly("Previous");

        BROWSER.click("#entry-rows [data-action=purge]");
        BROWSER.awaitText("#entries-status", "Page 2: 19 entries");
        assertThat(urls()).isEqualTo(second.subList(1, 20));

        BROWSER.type(ESCAPE);
        BROWSER.click("#entries-previous");
        BROWSER.awaitText("#entries-status", "Page 1");
        assertThat(urls()).isEqualTo(first);
    }

    @Test
    void aSearchNarrowsTheListAndARowExplainsItself() {
        BROWSER.find("#entries [name=prefix]").sendKeys("/p/2");
        BROWSER.submit("#entries [name=tag]", "ten");
        BROWSER.awaitTexts("#entry-rows code", "http://localhost/p/20");

        BROWSER.click("#entry-rows [data-action=explain]");
        BROWSER.awaitText("#explanation", "Cacheable", "http://localhost/p/20", "fresh");
        assertThat(BROWSER.isInView("#explanation")).isTrue();

        BROWSER.submit("#entries [name=route]", "none");
        BROWSER.awaitText("#entries-status", "no route is named \"none\"");
        assertThat(urls()).isEmpty();
    }

    private static List<String> urls() {
        return BROWSER.texts("#entry-rows code");
    }
}
