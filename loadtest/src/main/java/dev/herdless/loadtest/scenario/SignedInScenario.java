package dev.herdless.loadtest.scenario;

import static dev.herdless.loadtest.report.NumberFormats.millis;
import static dev.herdless.loadtest.report.NumberFormats.whole;
import static java.util.Objects.requireNonNull;

import dev.herdless.loadtest.load.Load;
import dev.herdless.loadtest.load.LoadGenerator;
import dev.herdless.loadtest.load.LoadRequest;
import dev.herdless.loadtest.load.Samples;
import dev.herdless.loadtest.origin.SampleTokens;
import dev.herdless.loadtest.report.Table;
import dev.herdless.loadtest.rig.Contender;
import dev.herdless.loadtest.rig.NodeProcess;
import dev.herdless.loadtest.rig.Rig;
import dev.herdless.loadtest.rig.ServerOptions;
import dev.herdless.loadtest.rig.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

/** Many users with RS256 tokens of their own, on routes with {@code credentials: verified}. */
final class SignedInScenario extends Scenario {
    private static final int USERS = 10_000;
    private static final int TENANTS = 10;
    private static final int PER_SECOND = 1000;
    private static final int LIFETIME_SECONDS = 4;
    private static final String SHORT_LIVED = "?delay=100&cache=max-age=" + LIFETIME_SECONDS;
    /** A document is the same for every caller. Any other body of the sample origin depends on {@code Authorization}. */
    private static final String DOCUMENT = "?corpus=json&size=1024&";

    private final Table table = report.table("%,d users in %d tenants".formatted(USERS, TENANTS), "Part", "Result");
    private final KeyPair keys = generateKeys();
    private final List<String> tokens = IntStream.range(0, USERS)
            .parallel()
            .mapToObj(user -> SampleTokens.withRsa(keys.getPrivate(), user, user % TENANTS))
            .toList();

    SignedInScenario(Context context) {
        super(context);
    }

    @Override
    void run() throws IOException, InterruptedException {
        var pem = Files.writeString(
                rig.directory("issuer").resolve("key.pem"),
                "-----BEGIN PUBLIC KEY-----\n"
                        + Base64.getMimeEncoder()
                                .encodeToString(keys.getPublic().getEncoded()) + "\n-----END PUBLIC KEY-----\n");
        var verifiers = "verifiers: {sso: {jwt: {keys: " + pem + ", " + SampleTokens.ISSUER + "}}}\n";
        if (options.wants("tenants")) {
            var perTenant =
                    Rig.resource(Contender.class, "haproxy-tenants.cfg").replace("${token_key}", pem.toString());
            for (var contender : options.products()) {
                var each = new ServerOptions().yaml(verifiers + routes("off")).haproxyLines(perTenant);
                tenants(contender, ServerProcess.ports(startNodes(contender, 3, each)));
                rig.stopAll();
            }
        }
        var node = rig.node(new ServerOptions().pinned().yaml(verifiers));
        if (options.wants("new-tokens")) {
            newTokens(node);
        }
        if (options.wants("junk")) {
            junk(node);
        }
        if (options.wants("audit")) {
            audit(node);
        }
    }

    /** The time at which a response was made names its fetch, and the users who got one fetch must be of one tenant. */
    private void tenants(Contender contender, List<Integer> ports) throws InterruptedException {
        // Without an added module, nginx and Varnish verify no token, and so cannot trust the tenant that it names.
        boolean verifies = contender.isHerdless() || contender == Contender.HAPROXY;
        var folder = verifies ? "/api" : "/credential";
        var cache = contender + (verifies ? ", an entry per tenant" : ", an entry per token");
        LoadGenerator.run(Load.batch(ports, 3000, n -> as(n, folder + "/warm" + DOCUMENT + LASTING)));
        var target = folder + "/hot" + SHORT_LIVED;
        var fetches = rig.origin().watch(target);
        var tenantsByFetch = new HashMap<Long, Set<Integer>>();
        var length = options.durationOr(20);
        var results = runWithProgress(
                cache,
                Load.steady(ports, PER_SECOND, length, n -> as(n, target))
                        .check(response -> response.status() == 200)
                        .listener(response -> tenantsByFetch
                                .computeIfAbsent(response.madeNanos(), first -> new HashSet<>())
                                .add(SampleTokens.userOf(requireNonNull(
                                                response.request().headers().get("Authorization")))
                                        % TENANTS)));
        long crossed = tenantsByFetch.values().stream()
                .filter(served -> served.size() > 1)
                .count();
        table.row(
                "One URL that lasts %d s, for %d s on three nodes of %s"
                        .formatted(LIFETIME_SECONDS, length.toSeconds(), cache),
                "%,d requests, %,d fetches, at most %d at once; %d served more than one tenant"
                        .formatted(results.succeeded(), fetches.total(), fetches.mostAtOnce(), crossed));
        // For a peer, these two show that its configuration here is right.
        expectNoFailure("the tenants' load on " + contender, results);
        report.expect(crossed == 0, "no response across tenants on " + contender);
        if (contender.isHerdless()) {
            // An entry is refreshed no sooner than halfway through its lifetime.
            report.expect(
                    fetches.total() <= TENANTS * (1 + 2 * length.toSeconds() / LIFETIME_SECONDS)
                            && fetches.mostAtOnce() <= TENANTS,
                    "one fetch for each tenant and refresh");
        }
    }

    /** Another route's claims make the verifier forget every token, so the same ones are new in each round. */
    private void newTokens(NodeProcess node) throws IOException, InterruptedException {
        var rates = new Samples();
        for (int round = -8; round < options.rounds; round++) {
            node.configure(routes("off") + "  - {path: /other, credentials: verified, verifier: sso, key: {claims: [c"
                    + round + "]}}\n");
            var cpu = node.process().cpu();
            expectNoFailure(
                    "new tokens",
                    LoadGenerator.run(
                            Load.batch(List.of(node.port()), USERS, n -> as(n, "/api/new" + DOCUMENT + LASTING))));
            if (round >= 0) {
                rates.add(USERS * 1e9 / node.process().cpu().minus(cpu).toNanos());
            }
        }
        table.row(
                "Hits whose tokens are all new",
                "%s per CPU-second (%s to %s)"
                        .formatted(whole(rates.median()), whole(rates.min()), whole(rates.max())));
    }

    /** Requests without a token go to the origin just as forged ones do, so they show what is due to verifying. */
    private void junk(NodeProcess node) throws IOException, InterruptedException {
        node.configure(routes("off"));
        var target = "/api/flooded" + DOCUMENT + LASTING;
        var ports = List.of(node.port());
        LoadGenerator.run(Load.batch(ports, USERS, n -> as(n, target)));
        var floods = new LinkedHashMap<String, LongFunction<LoadRequest>>();
        floods.put("no token", n -> LoadRequest.get(target));
        floods.put(
                "a new forged token",
                n -> LoadRequest.get(target)
                        .with("Authorization", "Bearer " + SampleTokens.forged(tokens.get(0), USERS + n, 0)));
        for (var flood : floods.entrySet()) {
            LoadGenerator.run(Load.batch(ports, 40_000, flood.getValue()));
            var verified = LoadGenerator.start(Load.steady(ports, PER_SECOND, Duration.ofDays(1), n -> as(n, target))
                    .connectionsPerPort(16));
            long startNanos = System.nanoTime();
            var flooded = LoadGenerator.run(Load.batch(ports, 40_000, flood.getValue())
                    .check(response -> response.cacheStatus().contains("fwd=bypass")));
            double perSecond = flooded.succeeded() * 1e9 / (System.nanoTime() - startNanos);
            var hits = verified.stop();
            table.row(
                    "Remembered callers beside %s requests/s with %s".formatted(whole(perSecond), flood.getKey()),
                    "median %s, p99 %s"
                            .formatted(
                                    millis(hits.latencyNanos().median()),
                                    millis(hits.latencyNanos().percentile(99))));
            expectNoFailure("the flood", flooded);
            expectNoFailure("the verified callers' load", hits);
        }
    }

    private void audit(NodeProcess node) throws IOException, InterruptedException {
        var needed = new Samples();
        for (int round = 0; round < options.rounds; round++) {
            node.configure(routes("1%"));
            var target = "/api/planted-" + round + "?delay=10&" + LASTING;
            var shared = new AtomicLong();
            var load = LoadGenerator.start(
                    Load.steady(List.of(node.port()), PER_SECOND, Duration.ofDays(1), n -> as(n, target))
                            .check(response -> response.status() == 200)
                            .listener(response ->
                                    shared.addAndGet(response.cacheStatus().endsWith("audit") ? 0 : 1)));
            node.process().await("suspend the route", () -> node.metric("herdless_audit_suspended") == 1);
            load.stop();
            needed.add((double) shared.get());
            node.admin("POST", "/override", "{\"route\": \"/api/**\", \"mode\": \"off\"}");
        }
        table.row(
                "A per-user body under audit: 1%%, with %,d requests/s and a 10 ms origin".formatted(PER_SECOND),
                "caught after %s requests (%s to %s)"
                        .formatted(whole(needed.median()), whole(needed.min()), whole(needed.max())));
    }

    private LoadRequest as(long user, String target) {
        return LoadRequest.get(target).with("Authorization", "Bearer " + tokens.get((int) (user % USERS)));
    }

    private static String routes(String audit) {
        return "routes:\n  - {path: /api/**, credentials: verified, verifier: sso, key: {claims: [tenant]}, audit: "
                + audit + "}\n";
    }

    private static KeyPair generateKeys() {
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return generator.generateKeyPair();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
