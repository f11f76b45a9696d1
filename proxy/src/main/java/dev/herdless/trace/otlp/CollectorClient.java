package dev.herdless.trace.otlp;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.herdless.trace.Span;
import dev.herdless.trace.TracingSettings;
import io.opentelemetry.exporter.internal.FailedExportException.HttpExportException;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.common.export.HttpResponse;
import io.opentelemetry.sdk.common.export.RetryPolicy;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.resources.ResourceBuilder;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Posts spans to one collector with OpenTelemetry's exporter, as OTLP over HTTP. Not thread-safe. */
final class CollectorClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** Enough for a collector's restart or a lost connection. Newer spans wait meanwhile, so there are few attempts. */
    private static final RetryPolicy RETRIES = RetryPolicy.builder()
            .setMaxAttempts(3)
            .setInitialBackoff(Duration.ofMillis(500))
            .build();

    /**
     * The exporter would log every failure with a stack trace, and not in the node's format. This reference keeps the
     * logger, and so its level, from being collected.
     */
    private static final Logger EXPORTER_LOG = Logger.getLogger("io.opentelemetry");

    private final TracingSettings settings;
    private final SpanConverter converter;
    private final SpanExporter exporter;

    /** Written by the exporter's thread, before it completes the export. */
    private volatile long lastRejected;

    CollectorClient(TracingSettings settings, Map<String, String> nodeAttributes) {
        EXPORTER_LOG.setLevel(Level.OFF);
        ResourceBuilder resource = Resource.getDefault().toBuilder();
        nodeAttributes.forEach(resource::put);
        settings.attributes().forEach(resource::put);
        resource.put("service.name", settings.serviceName());
        this.settings = settings;
        this.converter = new SpanConverter(resource.build());
        this.exporter = OtlpHttpSpanExporter.builder()
                .setEndpoint(settings.endpoint().toString())
                .setHeaders(settings::headers)
                .setTimeout(TIMEOUT)
                .setRetryPolicy(RETRIES)
                .setComponentLoader(new ObservedSenders(this::observe))
                .build();
    }

    TracingSettings settings() {
        return settings;
    }

    /** Waits for the collector's response. Returns how many of the spans it rejected while it accepted the request. */
    int send(List<Span> spans) throws IOException {
        CompletableResultCode result = exporter.export(converter.convert(spans)).join(2 * TIMEOUT.toSeconds(), SECONDS);
        if (!result.isSuccess()) {
            throw new IOException(describe(result.getFailureThrowable()));
        }
        return (int) Math.min(lastRejected, spans.size());
    }

    @Override
    public void close() {
        exporter.shutdown();
    }

    private void observe(HttpResponse response) {
        lastRejected = ExportResponse.rejectedSpans(response.getResponseBody());
    }

    /** Leaves out the response's body, which may repeat a secret header. */
    private static String describe(@Nullable Throwable failure) {
        HttpResponse response = failure instanceof HttpExportException http ? http.getResponse() : null;
        if (response != null) {
            return "it responded with status " + response.getStatusCode();
        }
        Throwable cause = failure == null ? null : failure.getCause();
        if (cause == null) {
            return "it did not respond in time";
        }
        return cause instanceof ConnectException ? "no connection could be made" : cause.toString();
    }
}
