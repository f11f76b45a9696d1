package dev.herdless.loadtest.history;

import java.util.ArrayList;
import java.util.List;

/** Everything that clients, the origin and the fault injector observed in one run, timed by one clock. Thread-safe. */
public final class History {
    final List<Read> reads = new ArrayList<>();
    final List<ReadResult> results = new ArrayList<>();
    final List<Write> writes = new ArrayList<>();
    final List<RecordedFetch> fetches = new ArrayList<>();
    final List<Change> changes = new ArrayList<>();
    final List<Fault> faults = new ArrayList<>();
    final List<LeaseGrant> leases = new ArrayList<>();
    final List<String> anomalies = new ArrayList<>();

    public synchronized Read read(
            int node, Page page, int caller, String language, Read.Part part, Read.Pace pace, long nowNanos) {
        Read read = new Read(reads.size(), node, page, caller, language, part, pace, nowNanos);
        reads.add(read);
        return read;
    }

    public synchronized Write write(int node, Page page, List<Page> changed, long nowNanos) {
        Write write = new Write(writes.size(), node, page, changed, nowNanos);
        writes.add(write);
        return write;
    }

    synchronized Write write(int id) {
        return writes.get(id);
    }

    synchronized RecordedFetch fetch(int readId, RecordedFetch.Behaviour behaviour, boolean resumes, long nowNanos) {
        RecordedFetch fetch = new RecordedFetch(fetches.size(), reads.get(readId), behaviour, resumes, nowNanos);
        fetches.add(fetch);
        return fetch;
    }

    synchronized RecordedFetch fetch(int id) {
        return fetches.get(id);
    }

    synchronized List<RecordedFetch> resumedFetches(Page page) {
        return fetches.stream()
                .filter(fetch -> fetch.resumes && fetch.cause.page().equals(page))
                .toList();
    }

    public synchronized void add(ReadResult result) {
        results.add(result);
    }

    public synchronized void add(List<Change> made) {
        changes.addAll(made);
    }

    public synchronized void add(Fault fault) {
        faults.add(fault);
    }

    public synchronized void add(LeaseGrant lease) {
        leases.add(lease);
    }

    /** Records a broken internal rule, such as a flight or a lease that a node left behind. */
    public synchronized void anomaly(String what) {
        anomalies.add(what);
    }

    public synchronized List<ReadResult> results() {
        return List.copyOf(results);
    }

    public synchronized List<Fault> faults() {
        return List.copyOf(faults);
    }

    public synchronized int fetchCount() {
        return fetches.size();
    }
}
