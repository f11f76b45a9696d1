package dev.herdless.http;

import java.util.Locale;
import java.util.regex.Pattern;

/** What a field's name says about a request: whether the field can make the answer differ, and for whom. */
public enum FieldKind {
    /** Defined by HTTP or by browsers. An origin that reads it is expected to say so in {@code Vary}. */
    STANDARD,
    /** About one connection, and never forwarded (RFC 9110 §7.6.1). */
    HOP_BY_HOP,
    /** Tells the origin who asked, and at what address. Believed only from a trusted proxy. */
    FORWARDING,
    /** Replaces the host or path in some frameworks, so it must always keep entries apart. */
    REWRITING,
    METHOD_OVERRIDE,
    CREDENTIAL,
    /** Added on the way by tracing, load balancers and CDNs. It differs per request and changes no answer. */
    INCIDENTAL,
    CUSTOM;

    private static final Pattern HOP_BY_HOP_NAMES =
            Pattern.compile("connection|keep-alive|te|transfer-encoding|upgrade|http2-settings"
                    + "|proxy-(connection|authorization|authenticate|authentication-info)");
    private static final Pattern STANDARD_NAMES = Pattern.compile(
            "accept(-(charset|encoding|language|datetime))?|access-control-request-.*|alt-used|cache-control"
                    + "|content-(digest|encoding|language|length|location|md5|range|type)|date|device-memory|dnt"
                    + "|downlink|dpr|early-data|ect|expect|from|host|idempotency-key|last-event-id|max-forwards"
                    + "|if-(match|none-match|modified-since|unmodified-since|range)|origin|pragma|priority|purpose"
                    + "|range|referer|rtt|save-data|sec-.*|trailer|upgrade-insecure-requests|user-agent|via"
                    + "|viewport-width|width");
    private static final Pattern FORWARDING_NAMES =
            Pattern.compile("forwarded|x-forwarded-(for|host|port|prefix|proto|protocol|scheme|server|ssl)");
    private static final Pattern REWRITING_NAMES = Pattern.compile(
            "x-(host|http-host-override|original-host|original-url|original-uri|rewrite-url|script-name|url-scheme)"
                    + "|x-forwarded-(uri|path)");
    private static final Pattern METHOD_OVERRIDE_NAMES = Pattern.compile("x-(http-method(-override)?|method-override)");
    private static final Pattern INCIDENTAL_NAMES = Pattern.compile(
            "traceparent|tracestate|traceresponse|baggage|b3|uber-trace-id|sentry-trace|newrelic|grpc-trace-bin|sw8"
                    + "|elastic-apm-traceparent|request-context|postman-token|cdn-loop|true-client-ip"
                    + "|(x-)?(request|correlation|trace|span)-?id|(x-b3|x-datadog|x-newrelic|x-instana|ot-tracer)-.*"
                    + "|x-(amzn-trace-id|amz-cf-id|cloud-trace-context|ot-span-context|dynatrace|client-trace-id)"
                    + "|x-(real-ip|client-ip|cluster-client-ip|original-forwarded-for|request-start|queue-start)"
                    + "|x-(varnish|timer|azure-(ref|clientip|socketip|fdid|requestchain)|ms-(client-)?request-id)"
                    + "|x-envoy-(attempt-count|expected-rq-timeout-ms|external-address|internal|decorator-operation)"
                    + "|x-envoy-peer-metadata(-id)?|x-amzn-tls-(version|cipher-suite)|akamai-origin-hop"
                    + "|cf-(ray|connecting-ip|connecting-ipv6|visitor|request-id|ew-via)|fastly-(client-ip|ff|ssl)"
                    + "|fly-(request-id|client-ip)|cloudfront-viewer-address");
    private static final Pattern CREDENTIAL_WORDS = Pattern.compile(
            "auth|token|secret|session|signature|jwt|tenant|account|passw|credential|cookie|bearer|oidc|principal"
                    + "|user(?!-?agent)|(keys?|cert|sig|hmac)(?![a-z])|(?<![a-z])(sid|otp|uid|pwd)(?![a-z])");

    static FieldKind of(String lowerCaseName) {
        if (HOP_BY_HOP_NAMES.matcher(lowerCaseName).matches()) {
            return HOP_BY_HOP;
        }
        if (STANDARD_NAMES.matcher(lowerCaseName).matches()) {
            return STANDARD;
        }
        // CGI-style servers read X_Forwarded_Host as X-Forwarded-Host.
        String name = lowerCaseName.replace('_', '-');
        if (FORWARDING_NAMES.matcher(name).matches()) {
            return FORWARDING;
        }
        if (REWRITING_NAMES.matcher(name).matches()) {
            return REWRITING;
        }
        if (METHOD_OVERRIDE_NAMES.matcher(name).matches()) {
            return METHOD_OVERRIDE;
        }
        if (INCIDENTAL_NAMES.matcher(name).matches()) {
            return INCIDENTAL;
        }
        return soundsLikeCredential(name) ? CREDENTIAL : CUSTOM;
    }

    /** Whether a header or query parameter of this name probably says who the caller is. */
    public static boolean soundsLikeCredential(String name) {
        return CREDENTIAL_WORDS.matcher(name.toLowerCase(Locale.ROOT)).find();
    }

    /** Counted from the top, since {@link Header} counts from the bottom. */
    public long bit() {
        return Long.MIN_VALUE >>> ordinal();
    }
}
