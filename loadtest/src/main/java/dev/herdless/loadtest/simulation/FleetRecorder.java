package dev.herdless.loadtest.simulation;

import static java.util.Objects.requireNonNull;

import dev.herdless.fleet.protocol.FleetLog;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.loadtest.history.LeaseGrant;
import dev.herdless.loadtest.history.Site;
import dev.herdless.policy.key.Key;
import java.util.HashMap;
import java.util.Map;

/** Writes into the history what one node's fleet does out of its clients' sight: its leases, and its bugs. */
final class FleetRecorder implements ModelStore.Observer, FleetLog {
    private final Stage stage;
    private final int node;
    private final Map<Ticket, LeaseGrant> grants = new HashMap<>();

    FleetRecorder(Stage stage, int node) {
        this.stage = stage;
        this.node = node;
    }

    @Override
    public void joined() {
        stage.joinedNodes().add(node);
    }

    @Override
    public void granted(Ticket ticket, Key key) {
        LeaseGrant grant = new LeaseGrant(key, node, stage.world().nanos());
        grants.put(ticket, grant);
        stage.history().add(grant);
    }

    @Override
    public void offered(Ticket ticket, StoredEnvelope envelope) {
        requireNonNull(grants.get(ticket))
                .offered(
                        Site.fetchId(envelope.head().decoded().fields()),
                        stage.world().nanos());
    }

    @Override
    public void bug(Throwable failure) {
        stage.recordThrown(failure);
    }

    @Override
    public void storeUsable() {}

    @Override
    public void storeUnusable(String cause) {}

    @Override
    public void breakerOpened() {}

    @Override
    public void purgesMissed() {}
}
