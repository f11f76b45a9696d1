package dev.herdless.loadtest.simulation;

import static java.util.Objects.requireNonNull;

import dev.herdless.fleet.protocol.FleetLog;
import dev.herdless.fleet.protocol.FleetStore.Heartbeat;
import dev.herdless.fleet.protocol.FleetStore.Ticket;
import dev.herdless.fleet.protocol.StoredEnvelope;
import dev.herdless.loadtest.history.LeaseGrant;
import dev.herdless.loadtest.history.Site;
import dev.herdless.policy.key.Key;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Records what one node's fleet does out of its clients' sight: its leases, its bugs, and the nodes that it learns of. */
final class FleetRecorder implements ModelStore.Observer, FleetLog {
    private final Stage stage;
    private final int node;
    private final Map<Ticket, LeaseGrant> grants = new HashMap<>();
    private final Set<String> knownNodes = new HashSet<>();

    FleetRecorder(Stage stage, int node) {
        this.stage = stage;
        this.node = node;
    }

    /** The names of the nodes that Redis has ever told this one of. */
    Set<String> knownNodes() {
        return Set.copyOf(knownNodes);
    }

    @Override
    public void toldOf(List<Heartbeat> members) {
        members.forEach(member -> knownNodes.add(member.name()));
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
