package dev.herdless.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MistakesTest {
    private static final String ORIGIN = "origin: http://app:3000\n";

    @Test
    void allMistakesComeInOneRunInTheFilesOrder(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("h.yaml"), """
                origin: localhost:3000
                defaults:
                  ttl: 30
                routes:
                  - path: /products/**
                    stale_if_eror: 1m
                  - path: /products/*/stock
                    consistency: strict
                    beta: 1
                listen: 81
                listen: 82
                """);

        assertThat(mistakes(new Inputs(file, Map.of(Flag.MEMORY, "lots"), Map.of("HERDLESS_BETA", "-1"))::read))
                .map(mistake -> mistake.replace(file.toString(), "h.yaml"))
                .containsExactly(
                        "--memory: \"lots\" is not a size such as 512KiB, 256MB or 1.5GiB",
                        "HERDLESS_BETA: \"-1\" is not a number from 0 to 9999, such as 1 or 0.5",
                        "h.yaml:1: origin: needs a scheme, as in http://localhost:3000",
                        "h.yaml:3: defaults.ttl: \"30\" needs a unit, as in 30s",
                        "h.yaml:6: routes[0].stale_if_eror: unknown key; did you mean stale_if_error?",
                        "h.yaml:7: routes[1]: is never reached, because /products/** on line 5 matches all its"
                                + " requests first; move it above that route",
                        "h.yaml:9: routes[1].beta: contradicts `consistency: strict`, which never refreshes early;"
                                + " remove one of the two",
                        "h.yaml:11: listen: is already set on line 10; keep one of the two");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '\'', textBlock = """
            ttl: 5s                                           | ttl: unknown key; it belongs under defaults or a route
            upstream: a                                       | upstream: unknown key; did you mean origin?
            accessLog: stdout                                 | accessLog: unknown key; did you mean access_log?
            defaults: {path: /a}                              | defaults.path: unknown key
            defaults: {tll: 5s}                               | did you mean ttl?
            defaults: {ttl:5s}                                | put a space after the colon
            defaults: {ttl: }                                 | defaults.ttl: has no value
            defaults: {ttl: -5s}                              | is not a duration
            defaults: {ttl: 1M}                               | could be minutes or months
            defaults: {ttl: 999999999999d}                    | is more than the limit of 10y
            defaults: {ttl: [5s]}                             | takes a single value
            defaults: {ttl: ${TTL}}                           | the variable TTL is not set
            defaults: {ttl: "${TTL:5s}"}                      | write a variable as ${NAME}, ${NAME:-default} or ${file:PATH}
            defaults: {mode: shadwo}                          | did you mean shadow?
            defaults: {cache_post: true}                      | choose from off, body, graphql
            defaults: {compress: maybe}                       | is neither true nor false
            defaults: {max_body: 1GiB}                        | is not a size from 1B to 512MiB
            defaults: {credential_headers: [X-Who-*]}         | works only in the ignore lists
            defaults: {key: {headers: [X Region]}}            | defaults.key.headers[0]:
            defaults: {key: {headers: A, ignore_headers: a}}  | a is in headers too
            defaults: {origin: http://b}                      | is also set at the top level
            memory: 256                                       | needs a unit, as in 256MiB
            memory: 1TiB                                      | raise the memory of the container
            listen: 70000                                     | is not a port from 0 to 65535
            listen: http://localhost:8080                     | is not an address and port
            listen: [::]:8080                                 | put an IPv6 address in quotes
            admin: {listen: 8080}                             | admin.listen: is the proxy
            trusted_proxies: [10.0.0.0/33]                    | is not an address or a CIDR
            trusted_proxies: [balancer.internal]              | is not an address or a CIDR
            access_log: /no/such/place/access.log             | the directory /no/such/place does not exist
            access_log: stout                                 | is not off, stdout or a file
            ```                                               | is Markdown
            redis: redis://cache                              | redis: expected keys here
            redis: {prefix: shop}                             | redis.url: is missing
            redis: {url: "http://cache"}                      | redis.url:
            redis: {url: "redis://cache", timeout: 0}         | is too short
            redis: {url: "redis://cache", prefix: "{a}"}      | is not a prefix
            tls: {certificate: /no/cert.pem, key: ${K:-}}     | /no/cert.pem does not exist
            origins: {a: {servers: ["http://localhost:8080"]}}| is where Herdless itself listens
            origins: {a: {timeout: 1s}}                       | origins.a.servers: is missing
            origins: {a: {servers: "http://a", ca: pom.xml}}  | does not hold a certificate in PEM form
            origins: {a: {servers: "http://a", max_concurrency: 1.5}} | is not a whole number
            routes: {path: /a}                                | takes a list; start each item with a dash
            routes: [{ttl: 5s}]                               | routes[0].path: is missing
            routes: [{}]                                      | routes[0].path: is missing
            routes: [{path: products}]                        | a path starts with a slash
            routes: [{path: /a, name: default}]               | names the requests that match no route
            routes: [{path: /a, name: x}, {path: /b, name: x}]| routes[1].name: the route on line 2 has this name too
            routes: [{path: /a}, {path: /a/}]                 | routes[1]: is never reached
            routes: [{path: /a}, {path: /*/**}, {path: /a/**}]| routes[2]: is never reached, because /*/**
            routes: [{host: "*.a.com"}, {host: "b.a.com:81"}] | routes[1]: is never reached
            routes: [{host: *.a.com}]                         | put a value that starts with * in quotes
            routes: [{path: /a, host: "http://a.com"}]        | is not one host
            routes: [{path: /a, consistency: strict, stale_if_error: 1m}] | never serves a stale entry
            routes: [{path: /a, ignore_origin_cache_control: true}]       | add one, as in `ttl: 30s`
            warm: [{url: charts}]                             | warm[0].url: not a path
            warm: [{url: /a, cron: "61 * * * *"}]             | is not five fields
            warm: [{url: /a, cron: "0 0 30 2 *"}]             | names a day that never comes
            warm: [{url: /a, cron: "0 0 * * *", every: 1m}]   | contradicts cron
            warm: [{url: /a, cron: "0 0 * * *", zone: Asia/Soul}] | did you mean Asia/Seoul?
            warm: [{url: /a, headers: {A: "b\\nc"}}]          | is one line of ASCII
            warm: [{url: /a}]                                 | warm[0].url: has no host
            admin: {token: "$${ADMIN_TOKEN}"}                 | is the name of a variable
            routes: [{path: /a, key: off}]                    | routes[0].key: expected keys here
            routes: [{path: /a/*/**}, {path: /**}, {path: /a/**}] | routes[2]: is never reached, because /**
            routes: [{path: /a}, {path: /a/*/**}, {path: /a/**}]  | routes[2]: is never reached
            admin: off                                        | admin: expected keys here
            admin: {token: $ADMIN_TOKEN}                      | is the name of a variable
            admin: {token: $(TOKEN)}                          | is the name of a variable
            admin: {token: !secret admin_token}               | is a tag to YAML
            routes: [{host: "a.com:443"}]                     | has a port that clients leave out
            routes: [{host: .a.com}]                          | is not one host
            routes: [{path: "/cart, /checkout"}]              | is several paths
            admin: {token: "abc}                              | a quote or bracket opens here and never closes
            admin: {token: "a\\x                              | a backslash starts an unknown escape
            admin: {token: "a\\UFFFFFFFF"}                    | a backslash starts an unknown escape
            admin: {token: "a\\U00110000"}                    | a backslash starts an unknown escape
            admin: {token: "C:\\Users\\me"}                   | a backslash starts an unknown escape
            admin: {token: "a\\d+"}                           | a backslash starts an unknown escape
            admin: {token: "a\\/b"}                           | write / without a backslash
            access_log: "C:\\temp\\access.log"                | so use single quotes
            access_log: "C:\\Logs\\Proxy.log"                 | so use single quotes
            defaults: &loop {<<: *loop}                       | merges itself
            """)
    void aMistakeNamesItsLineAndFix(String line, String message) {
        assertThat(mistakes(() -> Settings.parse(ORIGIN + line)))
                .allMatch(mistake -> mistake.startsWith("configuration:2: "))
                .anyMatch(mistake -> mistake.contains(message));
    }

    @Test
    void narrowRoutesBeforeWideOnesHideNothing() {
        Settings settings = Settings.parse(ORIGIN + """
                routes: [{path: /}, {path: /a}, {path: /a/b*}, {path: /a/*}, {path: /a/*/*}, {path: /a/**, host: x},
                         {path: /a/**}, {path: /c/*/**}, {path: /c/**}, {path: /**}]
                """);

        assertThat(settings.routes().all()).hasSize(11);
    }

    @Test
    void readingStopsAfterAHundredMistakes() {
        assertThat(mistakes(() -> Settings.parse(ORIGIN + "routes:\n" + "- {path: oops}\n".repeat(500))))
                .hasSize(101)
                .endsWith("There are more mistakes; fix these first.");
    }

    @Test
    void anEmptyFileAsksForAnOrigin() {
        assertThat(mistakes(() -> Settings.parse("# nothing yet\n")))
                .singleElement()
                .asString()
                .contains("origin: is missing", "--origin");
    }

    @Test
    void aMisspeltOriginGetsTheNearestName() {
        assertThat(mistakes(() -> Settings.parse("origin: catalgo\norigins: {catalog: {servers: 'http://a'}}")))
                .singleElement()
                .asString()
                .endsWith("did you mean catalog?");
    }

    @Test
    void aPinIsCheckedAgainstTheRouteOfItsHostHeader() {
        String yaml = "routes: [{host: a, mode: pass}]\nwarm: [{url: /a, headers: {Host: A}, pin: true}]";

        assertThat(mistakes(() -> Settings.parse(ORIGIN + yaml)))
                .singleElement()
                .asString()
                .contains("stores nothing");
    }

    @ParameterizedTest
    @CsvSource({"mode: pass, stores nothing in mode pass", "consistency: strict, is strict"})
    void onlyARouteThatStoresEntriesCanPin(String setting, String message) {
        assertThat(mistakes(() ->
                        Settings.parse(ORIGIN + "defaults: {" + setting + "}\nwarm: [{url: 'http://a/', pin: true}]")))
                .singleElement()
                .asString()
                .contains(":3: warm[0].pin", message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis: {url: "redis://:hunter2@a b"}
            redis: {url: "hunter2@cache"}
            admin: {token: hunter2 x}
            admin: {token:hunter2}
            redis: {url:redis://:hunter2@cache}
            warm: [{url: "http://a/", headers: {Authorization:Bearer hunter2}}]
            admin: {token: hunter2: x}
            origins: {a: {servers: "http://me:hunter2@a"}}
            """)
    void aMistakeNeverShowsASecret(String line) {
        assertThat(mistakes(() -> Settings.parse(ORIGIN + line))).noneMatch(mistake -> mistake.contains("hunter2"));
    }

    @Test
    void tabsAndSecondDocumentsAreNamed() {
        assertThat(mistakes(() -> Settings.parse(ORIGIN + "defaults:\n\tttl: 5s")))
                .containsExactly("configuration:3: not valid YAML: a tab; indent with spaces");
        assertThat(mistakes(() -> Settings.parse(ORIGIN + "---\nlisten: 81")))
                .containsExactly("configuration:3: a second YAML document starts here; remove the --- above it");
    }

    @Test
    void aliasesCannotGrowWithoutBound() {
        String doublings = IntStream.range(1, 40)
                .mapToObj(i -> "x-%d: &a%d {<<: [*a%d, *a%d]}\n".formatted(i, i, i - 1, i - 1))
                .collect(Collectors.joining());

        assertThat(mistakes(() -> Settings.parse("x-0: &a0 {ttl: 1s}\n" + doublings + "defaults: *a39")))
                .singleElement()
                .asString()
                .endsWith("larger than the limit of 32MiB");
    }

    @Test
    void aFileThatCannotBeReadSaysWhy(@TempDir Path directory) throws IOException {
        Map<Path, String> reasons = Map.of(
                directory,
                "is a directory, not a file",
                directory.resolve("absent"),
                "does not exist",
                Files.write(directory.resolve("huge"), new byte[LocalFiles.MAX_BYTES + 1]),
                "is larger than the limit of 4MiB",
                Files.writeString(directory.resolve("latin"), "# café\n", ISO_8859_1),
                "is not UTF-8 text; save it as UTF-8");

        reasons.forEach((file, reason) ->
                assertThat(mistakes(new Inputs(file, Map.of(), Map.of())::read)).containsExactly(file + " " + reason));
    }

    private static List<String> mistakes(Executable reading) {
        return assertThrows(SettingsException.class, reading)
                .getMessage()
                .lines()
                .toList();
    }
}
