package dev.herdless.loadtest.simulation;

/** A check that the model of Redis leaves out, to show that the checker notices. */
public enum Omission {
    NONE,
    /** Whoever held a lease once may store under it. */
    OWNER_CHECK,
    /** Envelopes and leases count whatever their record's nonce. */
    NONCE_CHECK,
    /** An envelope is taken to be as new as the stream of purges. */
    PURGE_POSITION
}
