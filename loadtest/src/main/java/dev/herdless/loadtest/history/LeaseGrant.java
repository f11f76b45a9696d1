package dev.herdless.loadtest.history;

/** A lease, as Redis saw it. Only the simulation can observe these. */
public final class LeaseGrant {
    final Object key;
    final int node;
    final long grantedNanos;
    int fetchId = -1;
    long offeredNanos;

    public LeaseGrant(Object key, int node, long grantedNanos) {
        this.key = key;
        this.node = node;
        this.grantedNanos = grantedNanos;
    }

    /** Records that the holder's envelope reached Redis, whether or not Redis stored it. */
    public void offered(int ofFetch, long nowNanos) {
        fetchId = ofFetch;
        offeredNanos = nowNanos;
    }

    @Override
    public String toString() {
        return "lease of " + key + " to node " + node;
    }
}
