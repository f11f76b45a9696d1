package dev.herdless.trace.otlp;

import io.opentelemetry.common.ComponentLoader;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.common.export.HttpResponse;
import io.opentelemetry.sdk.common.export.HttpSender;
import io.opentelemetry.sdk.common.export.HttpSenderProvider;
import io.opentelemetry.sdk.common.export.MessageWriter;
import java.util.List;
import java.util.function.Consumer;

/**
 * Gives OpenTelemetry's exporter its usual components, but shows each response to an observer first. The exporter has no
 * other way to see the body of a success, which may say that some spans were rejected.
 */
record ObservedSenders(Consumer<HttpResponse> observer) implements ComponentLoader {
    private record Sender(HttpSender usual, Consumer<HttpResponse> observer) implements HttpSender {
        @Override
        public void send(MessageWriter message, Consumer<HttpResponse> onResponse, Consumer<Throwable> onError) {
            usual.send(message, observer.andThen(onResponse), onError);
        }

        @Override
        public CompletableResultCode shutdown() {
            return usual.shutdown();
        }
    }

    @Override
    public <T> Iterable<T> load(Class<T> type) {
        List<T> usual = ComponentLoader.loadList(ComponentLoader.forClassLoader(type.getClassLoader()), type);
        return usual.stream()
                .map(component ->
                        component instanceof HttpSenderProvider senders ? type.cast(observed(senders)) : component)
                .toList();
    }

    private HttpSenderProvider observed(HttpSenderProvider usual) {
        return config -> new Sender(usual.createSender(config), observer);
    }
}
