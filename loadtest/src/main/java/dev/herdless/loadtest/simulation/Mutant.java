package dev.herdless.loadtest.simulation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A check of the real code, and the text that stands in its place in a copy of the source. */
record Mutant(String check, String file, String original, String replacement) {
    static final List<Mutant> ALL = List.of(
            new Mutant(
                    "Epoch: an envelope from before a gap is not used",
                    "fleet/protocol/EnvelopeReader.java",
                    "stored.epoch() == consumer.epoch()",
                    "true"),
            new Mutant(
                    "Position: a shared envelope is checked against later broad purges",
                    "fleet/protocol/Positions.java",
                    "Math.min(askedAt, next.getValue() - 1)",
                    "askedAt"),
            new Mutant(
                    "Purge: a URL's record is deleted",
                    "fleet/protocol/PurgePublisher.java",
                    "deleteRecords(resources, options.urgency())",
                    "completedFuture(null)"),
            new Mutant(
                    "Receipt: it names the nodes that did not confirm",
                    "fleet/protocol/Receipts.java",
                    "confirmations.getOrDefault(node.getKey(), 0) < entries",
                    "false"),
            new Mutant(
                    "Wait: it ends when the lease expires",
                    "fleet/protocol/Claims.java",
                    "leftMillis + 1, this::wake",
                    "leftMillis + 1, () -> {}"),
            new Mutant(
                    "Wait: it does not start again after a broad purge",
                    "fleet/protocol/Claims.java",
                    "awaited.nonce(), purgedWhileWaiting",
                    "awaited.nonce(), false"),
            new Mutant("Owner: a refused envelope is not kept", "cache/fill/EntryWriter.java", "accepted && ", ""),
            new Mutant(
                    "Nonce: a strict request compares it",
                    "store/Envelope.java",
                    "nonce == present && present != NO_NONCE",
                    "present != NO_NONCE"),
            new Mutant(
                    "Waiter: it is of the response's variant",
                    "policy/WaiterPolicy.java",
                    "!waiter.key.equals(response.key)",
                    "false"),
            new Mutant(
                    "Waiter: it came before the purge",
                    "policy/WaiterPolicy.java",
                    "waiter.position > response.position",
                    "false"),
            new Mutant(
                    "Position: an entry is checked against later purges",
                    "store/PurgeLog.java",
                    "mark.hardPosition > reviewed",
                    "false"),
            new Mutant(
                    "Stream: a client that begins late is checked against purges",
                    "cache/FlightWait.java",
                    "flight.isPurged(response.head()) ? Reason.PURGED : response.notStored()",
                    "response.notStored()"),
            new Mutant(
                    "Stream: a follower checks its position against purges",
                    "cache/fill/FleetSearch.java",
                    "|| memory.isPurgedSince(",
                    "|| false && memory.isPurgedSince("),
            new Mutant(
                    "Stream: a resumed body has the bytes that were sent",
                    "cache/fill/BodyChecksum.java",
                    "crc.getValue() == other.crc.getValue()",
                    "true"),
            new Mutant(
                    "Stream: a body that breaks off is not completed",
                    "store/GrowingBody.java",
                    "end(State.BROKEN_OFF)",
                    "complete()"));

    /** The whole source file, without the check. */
    String source(Path checkout) throws IOException {
        String text = Files.readString(
                checkout.resolve("proxy/src/main/java/dev/herdless").resolve(file));
        if (!text.contains(original) || text.indexOf(original) != text.lastIndexOf(original)) {
            throw new IOException(file + " must hold \"" + original + "\" once; bring Mutant.ALL up to date");
        }
        return text.replace(original, replacement);
    }
}
