package dev.herdless.origin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.herdless.http.Body;
import dev.herdless.http.Fields;
import dev.herdless.http.Problem;
import dev.herdless.http.ResponseHead;
import dev.herdless.http.Targets;
import dev.herdless.origin.OriginSettings.HealthCheck;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.NOPLogger;

/**
 * Asks one server for its health path, again and again. It does so as the client of an origin of its own, so that
 * checks take no place, wait in no queue and go to no other server.
 */
final class HealthChecker implements Receiver {
    private final Shield alone;
    private final Health health;
    private final OriginRequest request;
    private final Duration every;
    private final EventExecutor loop;
    private @Nullable Call call;
    private boolean awaitingVerdict;
    private volatile boolean stopped;

    private HealthChecker(OriginSettings origin, HealthCheck check, Backend backend, Trust trust, Network network) {
        Duration timeout = Collections.max(List.of(check.every(), origin.connectTimeout()));
        OriginSettings settings = new OriginSettings(
                origin.name(), List.of(backend.server()), origin.connectTimeout(), timeout, null, false, null, null);
        Fields fields = new Fields().add("User-Agent", "herdless-health-check");
        this.alone = new Shield(settings, trust, new Places(() -> 1), network, NOPLogger.NOP_LOGGER);
        this.health = backend.health();
        this.request = new OriginRequest(HttpMethod.GET, Targets.escape(check.path()), fields, Body.EMPTY, 0, true);
        this.every = check.every();
        this.loop = network.loops().next();
    }

    /** One for each server, if the origin has a health check. */
    static List<HealthChecker> start(Shield shield, Trust trust, Network network) {
        HealthCheck check = shield.settings().healthCheck();
        if (check == null) {
            return List.of();
        }
        List<HealthChecker> checkers = shield.backends().stream()
                .map(backend -> new HealthChecker(shield.settings(), check, backend, trust, network))
                .toList();
        checkers.forEach(checker -> checker.loop.execute(checker::check));
        return checkers;
    }

    void stop() {
        stopped = true;
        alone.retire();
    }

    @Override
    public void head(ResponseHead head) {
        health.connected();
        judge(head.status() < 400 ? null : "status " + head.status());
    }

    @Override
    public void failed(Problem problem) {
        judge(problem.detail());
    }

    @Override
    public void part(ByteBuf part) {
        part.release();
    }

    @Override
    public void interim(ResponseHead head) {}

    @Override
    public void flush() {}

    @Override
    public void end(Fields trailers) {}

    @Override
    public void writable() {}

    private void check() {
        if (call != null) {
            call.cancel();
        }
        if (!stopped) {
            awaitingVerdict = true;
            call = alone.send(request, Origin.Priority.CLIENT, loop, this);
        }
    }

    private void judge(@Nullable String failure) {
        if (!awaitingVerdict) {
            return;
        }
        awaitingVerdict = false;
        loop.schedule(this::check, every.toMillis(), MILLISECONDS);
        if (stopped) {
            return;
        }
        if (failure == null) {
            health.passedCheck();
        } else {
            health.failedCheck(failure);
        }
    }
}
