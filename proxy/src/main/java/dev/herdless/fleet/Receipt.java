package dev.herdless.fleet;

import java.util.List;

/**
 * Who has applied a purge or an override.
 *
 * @param missing the names of the nodes that did not confirm, or {@code redis} if it could not be sent
 */
public record Receipt(int nodes, int applied, List<String> missing) {
    public boolean isComplete() {
        return missing.isEmpty();
    }
}
