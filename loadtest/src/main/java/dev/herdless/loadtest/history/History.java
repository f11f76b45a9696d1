package dev.herdless.loadtest.history;

import java.util.ArrayList;
import java.util.List;

/** All that clients, the origin and whoever caused the faults saw, on one clock. Any thread may add to it. */
public final class History {
    final List<Read> reads = new ArrayList<>();
    final List<Answer> answers = new ArrayList<>();
    final List<Write> writes = new ArrayList<>();
    final List<Fetch> fetches = new ArrayList<>();
    final List<Change> changes = new ArrayList<>();
    final List<Fault> faults = new ArrayList<>();
    final List<Tenure> tenures = new ArrayList<>();
    final List<String> disorders = new ArrayList<>();

    public synchronized Read read(int node, Page page, int caller, String language, long nowNanos) {
        Read read = new Read(reads.size(), node, page, caller, language, nowNanos);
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

    synchronized Fetch fetch(int readId, Fetch.Conduct conduct, long nowNanos) {
        Fetch fetch = new Fetch(fetches.size(), reads.get(readId), conduct, nowNanos);
        fetches.add(fetch);
        return fetch;
    }

    public synchronized void add(Answer answer) {
        answers.add(answer);
    }

    public synchronized void add(List<Change> made) {
        changes.addAll(made);
    }

    public synchronized void add(Fault fault) {
        faults.add(fault);
    }

    public synchronized void add(Tenure tenure) {
        tenures.add(tenure);
    }

    /** Something that a node left behind, or did against the rules of its own code. */
    public synchronized void disorder(String what) {
        disorders.add(what);
    }

    public synchronized List<Answer> answers() {
        return List.copyOf(answers);
    }

    public synchronized List<Fault> faults() {
        return List.copyOf(faults);
    }

    public synchronized int fetchCount() {
        return fetches.size();
    }
}
