package dev.herdless.loadtest.crowd;

/** How a client talks to the server. HTTP/2 without TLS uses prior knowledge. */
public enum Protocol {
    HTTP1,
    HTTP1_TLS,
    HTTP2,
    HTTP2_TLS;

    boolean isHttp2() {
        return this == HTTP2 || this == HTTP2_TLS;
    }

    boolean isTls() {
        return this == HTTP1_TLS || this == HTTP2_TLS;
    }
}
