package dev.herdless.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Given;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutesTest {
    private static final Routes ROUTES = Given.routes("""
            routes:
              - {name: stock, path: /products/*/stock}
              - {name: images, path: /*/images/*.png}
              - {name: staff, path: /products/**, host: '*.staff.test'}
              - {name: port, path: /products/**, host: 'shop.test:8443'}
              - {name: products, path: /products/**}
              - {name: root, path: /}
            """);

    @ParameterizedTest
    @CsvSource({
        "shop.test, /products/7/stock, stock",
        "shop.test, /products/7/stock/, stock",
        "shop.test, /products/7/8/stock, products",
        "shop.test, /products/images/a.png, images",
        "shop.test, /products/images/a.jpg, products",
        "shop.test, /products, products",
        "shop.test, /productsale, default",
        "shop.test, /Products, default",
        "shop.test, /, root",
        "shop.test:8443, /products/7, port",
        "a.staff.test:80, /products/7, staff",
        "a.staff.test, /products/7/stock, stock",
        "staff.test, /products/7, products",
        "notstaff.test, /products/7, products"
    })
    void theFirstMatchWins(String host, String path, String route) {
        assertThat(ROUTES.match(host, path).name()).isEqualTo(route);
    }

    @Test
    void aPurgeConsidersEveryHostsRoute() {
        assertThat(ROUTES.matchAnyHost("/products/7"))
                .extracting(Route::name)
                .containsExactly("staff", "port", "products");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ttl: 1m | ttl: 2m, beta: 3, stale_if_error: 1s  | true
            ttl: 1m | beta: 1                               | false
            ttl: 1m | ttl: 1m, origin: 'http://other.test'  | false
            ttl: 1m | ttl: 1m, credentials: shared          | false
            ttl: 1m | ttl: 1m, drop_set_cookie: true        | false
            ttl: 1m | ttl: 1m, key: {ignore_query: [a]}     | false
            ttl: 1m | ttl: 1m, consistency: strict          | false
            """)
    void changedRulesForSharingNeverMeetOldEntries(String before, String after, boolean meet) {
        assertThat(Given.route(before).fingerprint() == Given.route(after).fingerprint())
                .isEqualTo(meet);
    }
}
