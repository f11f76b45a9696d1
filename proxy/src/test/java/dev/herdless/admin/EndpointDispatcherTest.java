package dev.herdless.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class EndpointDispatcherTest {
    private final Queue<Runnable> jobs = new ArrayDeque<>();
    private final EndpointDispatcher dispatcher = new EndpointDispatcher(
            List.of(
                    endpoint("/flooded", Endpoint.Access.OPEN),
                    endpoint("/other", Endpoint.Access.OPEN),
                    endpoint("/probe", Endpoint.Access.PROBE)),
            () -> new AccessCheck("", true),
            jobs::add);

    @Test
    void anEndpointWithTooManyUnfinishedCallsRefusesMoreAndOthersDoNot() {
        for (int i = 0; i < 1024; i++) {
            assertThat(get("/flooded")).isNotDone();
        }

        AdminResponse refusal = get("/flooded").join();
        assertThat(refusal.status()).isEqualTo(503);
        assertThat(refusal.headers()).containsEntry("Retry-After", "1");
        assertThat(get("/probe").join().status()).isEqualTo(200);
        assertThat(get("/other")).isNotDone();

        jobs.remove().run();
        assertThat(get("/flooded")).isNotDone();
    }

    private CompletableFuture<AdminResponse> get(String path) {
        FullHttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path);
        return dispatcher.dispatch(request).toCompletableFuture();
    }

    private static Endpoint endpoint(String path, Endpoint.Access access) {
        return Endpoint.get(path, access, () -> AdminResponse.text(200, "ok"));
    }
}
