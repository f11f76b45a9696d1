package dev.herdless.admin;

import static dev.herdless.testing.OriginResponse.ok;
import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.Keys.ESCAPE;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The dashboard's purges and overrides. */
class DashboardPurgeTest {
    @AutoClose
    static final Browser BROWSER = new Browser();

    @AutoClose
    final AdminStage stage = new AdminStage();

    @BeforeEach
    void start() {
        stage.start("""
                        defaults: {ttl: 1h, credentials: shared}
                        routes: [{path: /stock, consistency: strict}]""")
                .origin()
                .on(
                        "*",
                        request -> ok().header(
                                        "Cache-Tag", "tag-" + request.path().charAt(1))
                                .body("text"));
    }

    @Test
    void aCutOrRedactedUrlIsRefusedAsTextAndPurgedByItsButton() {
        List<String> targets = List.of("/a?access_token=hunter2", "/" + "x".repeat(400));
        openWith(targets);

        for (int left = 2; left > 0; left--) {
            String shown = BROWSER.texts("#hot-keys code").get(0);
            BROWSER.submit("#purge [name=value]", shown);
            BROWSER.awaitText("#receipt", "Nothing was purged.", "cut or redacted");

            BROWSER.click("#hot-keys [data-action=purge]");
            BROWSER.awaitText("#notice", "Purged on 1 of 1 node.", shown, "Hard");
            int expected = left - 1;
            BROWSER.eventually(() -> assertThat(BROWSER.texts("#hot-keys tr")).hasSize(expected));
            BROWSER.type(ESCAPE);
        }

        assertThat(targets).noneMatch(this::isHit);
    }

    @Test
    void aPurgedRowThatGetsTheFocusBackIsDimmedUntilTheFocusLeavesIt() {
        openWith(List.of("/a"));
        BROWSER.evaluate("""
                ((realFetch, gate) => {
                  fetch = (url, options) => url.startsWith("stats") ? gate.then(() => realFetch(url)) : realFetch(url, options);
                })(fetch, new Promise((open) => (window.letStatsThrough = open)))""");

        BROWSER.click("#hot-keys [data-action=purge]");
        BROWSER.awaitText("#notice", "Purged on 1 of 1 node.");
        BROWSER.type(ESCAPE);
        BROWSER.evaluate("letStatsThrough()");

        BROWSER.awaitText("#hot-keys tr.gone", "/a");
        assertThat(BROWSER.hasFocus("#hot-keys [data-action=purge]")).isTrue();
        BROWSER.click("#purge [name=value]");
        BROWSER.awaitTexts("#hot-keys tr");
    }

    @Test
    void aListOfUrlsIsPurgedAndSoIsAUrlWithAComma() {
        List<String> targets = List.of("/a", "/b", "/c", "/d?in=/x,/y");
        openWith(targets);

        BROWSER.submit("#purge [name=value]", "/a,/b, /c /d?in=/x,/y");

        BROWSER.awaitText("#receipt", "Purged on 1 of 1 node.", "URL /b", "URL /c", "URL /d?in=/x,/y", "Hard");
        assertThat(targets).noneMatch(this::isHit);
    }

    @Test
    void aListOfTagsIsPurgedAndTheReceiptSaysThatItWasSoft() {
        openWith(List.of("/a", "/b", "/c"));
        BROWSER.find("#purge [name=by]").sendKeys("t");
        BROWSER.click("#purge [name=soft]");

        BROWSER.submit("#purge [name=value]", "tag-a tag-b");

        BROWSER.awaitText("#receipt", "Purged on 1 of 1 node.", "Soft");
        BROWSER.awaitTexts("#receipt .tag", "tag-a tag-b", "tag-a", "tag-b");
        BROWSER.awaitTexts("#entry-rows td:nth-of-type(5)", "expired", "expired", "60 min");
    }

    @Test
    void purgingEverythingAsksFirstAndLeavesNoEntryOnThePage() {
        openWith(List.of("/a"));
        BROWSER.find("#purge [name=by]").sendKeys("e");

        BROWSER.click("#purge button");
        BROWSER.closeDialog(false);
        assertThat(isHit("/a")).isTrue();

        BROWSER.click("#purge button");
        BROWSER.closeDialog(true);
        BROWSER.awaitText("#receipt", "Purged", "Everything");
        BROWSER.awaitTexts("#hot-keys tr, #entry-rows tr");
        BROWSER.awaitText("#memory-note", "in 0 entries");
        assertThat(isHit("/a")).isFalse();
    }

    @Test
    void aRouteIsFrozenPassedAndRestoredByItsButtons() {
        openWith(List.of("/a"));
        assertThat(BROWSER.find("[aria-label='Freeze /stock']").isEnabled()).isFalse();

        override("Freeze default", "default is frozen.");
        stage.advance(Duration.ofHours(2));
        assertThat(isHit("/a")).isTrue();
        assertThat(stage.origin().calls()).hasSize(1);

        override("Pass default", "default is passed.");
        assertThat(stage.get("/a").header("Cache-Status")).endsWith("override");

        BROWSER.click("#banners [data-action=end]");
        BROWSER.awaitTexts("#banners .banner");
        assertThat(stage.stats().path("overrides")).isEmpty();
    }

    private void override(String button, String banner) {
        BROWSER.find("#override-for").sendKeys("24");
        BROWSER.click("[aria-label='" + button + "']");
        BROWSER.closeDialog(true);
        BROWSER.awaitText("#notice", "Applied on 1 of 1 node.", "24 hours");
        BROWSER.awaitText("#banners", banner);
        BROWSER.type(ESCAPE);
    }

    private void openWith(List<String> targets) {
        targets.forEach(stage::get);
        BROWSER.openDashboard(stage.adminPort());
        BROWSER.eventually(() -> assertThat(BROWSER.texts("#hot-keys tr")).hasSameSizeAs(targets));
    }

    private boolean isHit(String target) {
        return stage.get(target).header("Cache-Status").contains("hit");
    }
}
