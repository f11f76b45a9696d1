package dev.herdless.loadtest.simulation;

/** A check that the model of Redis leaves out, to show that the checker notices. */
public enum Omission {
    NONE,
    /** A node may store an envelope under a lease that it has lost. */
    OWNER_CHECK,
    /** Envelopes and leases count whatever their record's nonce. */
    NONCE_CHECK,
    /** An envelope counts as newer than every purge in the broad stream. */
    PURGE_POSITION
}
