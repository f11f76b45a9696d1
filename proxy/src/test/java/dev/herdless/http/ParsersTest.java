package dev.herdless.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.testing.Given;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParsersTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a/b?c/../d     | /a/b
            /a//b/          | /a/b/
            /a/./b/../c     | /a/c
            /a/..           | /
            /../../a        | /a
            /a/%2e%2E/b     | /b
            /%41%7e         | /A~
            /a%2fb          | /a%2Fb
            /%252e%252e/a   | /%252e%252e/a
            /.well-known/a  | /.well-known/a
            /a%             | /a%
            /a%4            | /a%4
            """)
    void normalPaths(String target, String path) {
        assertThat(Targets.normalPath(target)).isEqualTo(path);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a?page=2&access_token=s3&x=1 | /a?page=2&access_token=REDACTED&x=1
            /a?API%5FKEY=s3=              | /a?API%5FKEY=REDACTED
            /a;jsessionid=s3              | /a;jsessionid=REDACTED
            /a?code=s3                    | /a?code=REDACTED
            /token/a?q=key                | /token/a?q=key
            """)
    void redaction(String target, String shown) {
        assertThat(Targets.redact(target)).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gzip, br                 | BROTLI
            gzip, zstd               | ZSTD
            X-GZIP                   | GZIP
            gzip;q=1.0, br;q=0.9     | GZIP
            gzip ; Q=0.5, identity   | IDENTITY
            gzip;q=0.001             | GZIP
            gzip;q=high              | IDENTITY
            gzip, gzip;q=0           | IDENTITY
            *                        | BROTLI
            *, br;q=0                | ZSTD
            *;q=0                    | IDENTITY
            deflate                  | IDENTITY
            ''                       | IDENTITY
            """)
    void codings(String accepted, Coding best) {
        assertThat(AcceptEncoding.parse(accepted).best()).isEqualTo(best);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bytes=0-0                      | Part[from=0, to=1]
            BYTES=5-                       | Part[from=5, to=10]
            bytes=-99                      | Part[from=0, to=10]
            bytes=0-99999999999999999999   | Part[from=0, to=10]
            bytes=99999999999999999999-    | Unsatisfiable[]
            bytes=-0                       | Unsatisfiable[]
            bytes=5-4                      | Whole[]
            bytes=-                        | Whole[]
            bytes=1--2                     | Whole[]
            bytes=5                        | Whole[]
            items=0-1                      | Whole[]
            """)
    void ranges(String range, String selected) {
        assertThat(ByteRange.select(range, 10)).hasToString(selected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Sun, 06 Nov 1994 08:49:37 GMT   | true
            Sunday, 06-Nov-94 08:49:37 GMT  | true
            Sun Nov  6 08:49:37 1994        | true
            Sun, 06 Nov 1994 08:49:37 +0000 | false
            Sun, 06 Nov 1994 28:49:37 GMT   | false
            06 Nov 1994 08:49:37 GMT        | false
            784111777                       | false
            """)
    void dates(String text, boolean legal) {
        assertThat(HttpDate.parse(text).orElse(-1)).isEqualTo(legal ? 784_111_777_000L : -1);
    }

    @ParameterizedTest
    @CsvSource({
        "User-Agent, STANDARD",
        "Sec-Fetch-User, STANDARD",
        "Idempotency-Key, STANDARD",
        "X-User-Agent, CUSTOM",
        "X-Keyword, CUSTOM",
        "X-Consider, CUSTOM",
        "X-Api-Key, CREDENTIAL",
        "Ocp-Apim-Subscription-Key, CREDENTIAL",
        "X-Forwarded-User, CREDENTIAL",
        "X-Forwarded-Client-Cert, CERTIFICATE",
        "Cf-Access-Jwt-Assertion, CREDENTIAL",
        "X-Amzn-Oidc-Data, CREDENTIAL",
        "X-Correlation-ID, PER_REQUEST",
        "X-Datadog-Trace-Id, PER_REQUEST",
        "X_Forwarded_Host, FORWARDING",
        "X-Rewrite-URL, REWRITING",
        "Proxy-Authorization, HOP_BY_HOP"
    })
    void kindsOfFields(String name, FieldKind kind) {
        assertThat(FieldName.of(name).kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            d?e                    | /a/b/d?e
            ?x=a:b                 | /a/b/c?x=a:b
            /d#e                   | /d
            '#e'                   | /a/b/c?q=/x
            ''                     | /a/b/c?q=/x
            //Other.test           | other.test/
            HTTPS://a.test:443?q   | a.test/?q
            mailto:ann@a.test      |
            http://ann@a.test/     |
            """)
    void references(String reference, String resolved) {
        Url url = Url.resolve("/a/b/c?q=/x", reference);

        assertThat(url == null ? null : url.host() + url.target()).isEqualTo(resolved);
    }

    @Test
    void everyFieldThatConnectionNamesIsRemovedEvenOneNamedClose() {
        Fields fields = Given.fields("Connection: close & Close: 1 & Host: a");

        assertThat(HeadBuffer.take().fields(fields.removeHopByHop())).hasToString("Host: a\r\n");
    }

    @Test
    void connectionCannotRemoveHostOrContentLength() {
        Fields fields = Given.fields(
                "Connection: Host, content-length & connection: X-A & Host: a & Content-Length: 1 & x-a: 1");

        assertThat(HeadBuffer.take().fields(fields.removeHopByHop())).hasToString("Host: a\r\nContent-Length: 1\r\n");
    }

    @Test
    void everyHeaderAndKindHasItsOwnBitInAMask() {
        assertThat(Header.values().length + FieldKind.values().length).isLessThanOrEqualTo(Long.SIZE);
    }
}
