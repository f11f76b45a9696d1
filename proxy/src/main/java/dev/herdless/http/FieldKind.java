package dev.herdless.http;

import java.util.regex.Pattern;

/** Classifies a request header by its name: whether it can change the response, and for whom. */
public enum FieldKind {
    /** Defined by HTTP or by browsers, and recognised by its exact name. Each has its own rule, or is only a hint. */
    STANDARD,
    /** About one connection, and never forwarded (RFC 9110 §7.6.1). */
    HOP_BY_HOP,
    /** Tells the origin the client's address and the URL that it used. Accepted only from a trusted proxy. */
    FORWARDING,
    /** Overrides the host or path in some frameworks, so it must always be part of the cache key. */
    REWRITING,
    METHOD_OVERRIDE,
    CREDENTIAL,
    /** A client certificate that a proxy has checked. A service mesh adds one to every request. */
    CERTIFICATE,
    /** An id, time or address that tracing, a load balancer or a CDN adds, and that differs for each request. */
    PER_REQUEST,
    CUSTOM;

    private static final Pattern HOP_BY_HOP_NAMES =
            Pattern.compile("connection|keep-alive|te|transfer-encoding|upgrade|http2-settings"
                    + "|proxy-(connection|authorization|authenticate|authentication-info)");

    private static final Pattern STANDARD_NAMES = Pattern.compile(
            "accept(-encoding|-language)?|alt-used|cache-control|cdn-loop|date|early-data|expect|host|idempotency-key"
                    + "|content-(digest|encoding|language|length|location|md5|range|type)|max-forwards|origin|pragma"
                    + "|if-(match|none-match|modified-since|unmodified-since|range)|range|referer|trailer|user-agent|via"
                    + "|sec-websocket-(extensions|key|protocol|version)");

    private static final Pattern BROWSER_HINTS = Pattern.compile(
            "dnt|downlink|ect|priority|rtt|save-data|upgrade-insecure-requests|(sec-)?purpose"
                    + "|(sec-ch-)?(device-memory|dpr|viewport-width|width)"
                    + "|sec-(browsing-topics|gpc|speculation-tags|fetch-(dest|mode|site|storage-access|user))"
                    + "|sec-ch-(viewport-height|prefers-(color-scheme|reduced-motion|reduced-transparency))"
                    + "|sec-ch-ua(-(arch|bitness|form-factors|full-version(-list)?|mobile|model|platform(-version)?|wow64))?");

    private static final Pattern FORWARDING_NAMES =
            Pattern.compile("forwarded|x-forwarded-(for|host|port|prefix|proto|protocol|scheme|server|ssl)");

    private static final Pattern REWRITING_NAMES = Pattern.compile(
            "x-(host|http-host-override|original-host|original-url|original-uri|rewrite-url|script-name|url-scheme)"
                    + "|x-forwarded-(uri|path)");

    private static final Pattern METHOD_OVERRIDE_NAMES = Pattern.compile("x-(http-method(-override)?|method-override)");

    private static final Pattern CERTIFICATE_NAMES = Pattern.compile(
            ".*(client|ssl|tls)-?cert(ificate)?(-.*)?|(.*-)?(ssl|tls)-client-(s-dn|i-dn|dn|cn|(subject|issuer)(-dn)?"
                    + "|serial|fingerprint|sha1|verify)");

    /** Per-request names that {@link #PER_REQUEST_ENDINGS} does not match. */
    private static final Pattern PER_REQUEST_NAMES = Pattern.compile(
            "traceparent|tracestate|traceresponse|baggage|b3|sentry-trace|newrelic|grpc-trace-bin|sw8|postman-token"
                    + "|x-b3-(parentspanid|sampled|flags)|x-datadog-(parent-id|sampling-priority|origin|tags)"
                    + "|x-newrelic-transaction|x-instana-[tsl]|ot-tracer-sampled|x-ot-span-context|x-dynatrace"
                    + "|x-(amz-cf-id|amz-id-2|cloud-trace-context|arr-log-id|varnish|timer|vercel-id|edgeconnect-id)"
                    + "|x-azure-(ref|socketip|requestchain)|x-envoy-(external-address|expected-rq-timeout-ms)"
                    + "|cf-ray|fastly-ff|cloudfront-viewer-address|connect-time|total-route-time"
                    + "|x-appengine-(user-ip|request-log-id)");

    private static final Pattern PER_REQUEST_ENDINGS = Pattern.compile(
            "(.*-)?((?<!(pull|merge|change|payment)-)(request|req|correlation|trace|span)-?(id|uuid)|traceparent"
                    + "|(request|queue)-(start(-time)?|received(-time)?|time)|(forwarded|proxied)-for"
                    + "|(client|real|connecting|remote|source)-?(ip(v[46])?|addr(ess)?|port))");

    static FieldKind of(String lowerCaseName) {
        if (HOP_BY_HOP_NAMES.matcher(lowerCaseName).matches()) {
            return HOP_BY_HOP;
        }
        if (STANDARD_NAMES.matcher(lowerCaseName).matches()
                || BROWSER_HINTS.matcher(lowerCaseName).matches()) {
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
        if (PER_REQUEST_NAMES.matcher(name).matches()) {
            return PER_REQUEST;
        }
        if (CERTIFICATE_NAMES.matcher(name).matches()) {
            return CERTIFICATE;
        }
        if (CallerNames.mayIdentifyCaller(name)) {
            return CREDENTIAL;
        }
        return PER_REQUEST_ENDINGS.matcher(name).matches() && !CallerNames.isTenant(name) ? PER_REQUEST : CUSTOM;
    }

    /** This kind's bit in a mask. Kinds use the highest bits and {@link Header}s the lowest, so one mask holds both. */
    public long bit() {
        return Long.MIN_VALUE >>> ordinal();
    }
}
