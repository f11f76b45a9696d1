package dev.herdless.policy.route;

import dev.herdless.http.Digest;
import java.util.List;
import java.util.Objects;

/**
 * The servers and settings that a stored response relied on. It lets a reload drop only the entries that the new
 * settings make wrong, and keep the rest.
 *
 * <p>Some settings, called <em>relaxations</em>, make more requests share an entry, for example by ignoring a query
 * parameter. Suppose {@code /a?ref=x} is fetched while {@code ref} is ignored, and is stored as {@code /a}. If
 * {@code ref} is then put back into the key, that entry may be wrong for {@code /a}. An entry fetched without
 * {@code ref} is still right. So each entry records the relaxations that affected its own fetch.
 *
 * <p>An entry stays valid while the route still has all of those, and while its origin keeps at least one of the
 * servers that it had. {@link #isValidFor} checks this on every hit. Settings whose change makes every entry wrong are
 * in the route's fingerprint instead.
 *
 * @param servers a digest of each of the origin's servers
 * @param relaxations as {@link SharingSettings#relaxations} names them
 * @param warmed whether it was fetched by warming and not for a client, and so serves all {@link Preferences}
 */
public record Provenance(List<Long> servers, List<String> relaxations, boolean warmed) {
    /** For a response from this origin that relied on no relaxation. */
    public static Provenance of(Route.OriginInfo origin) {
        List<Long> servers = origin.servers().stream()
                .map(server -> Digest.of(server.url() + origin.basePath() + " " + server.preserveHost()
                                + Objects.toString(origin.host(), ""))
                        .high())
                .sorted()
                .toList();
        return new Provenance(servers, List.of(), false);
    }

    /** For a response whose request may have relied on any of the route's settings. */
    public static Provenance ofUnknownRequest(Route route) {
        return new Provenance(
                route.provenance().servers, List.copyOf(route.sharing().relaxations()), false);
    }

    public Provenance asWarmed() {
        return new Provenance(servers, relaxations, true);
    }

    /** Called on every hit. Most entries share their route's instance, so the first comparison usually decides. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isValidFor(Route route) {
        if (this == route.provenance()) {
            return true;
        }
        for (int i = 0; i < relaxations.size(); i++) {
            if (!route.sharing().has(relaxations.get(i))) {
                return false;
            }
        }
        List<Long> current = route.provenance().servers;
        for (int i = 0; i < servers.size(); i++) {
            if (current.contains(servers.get(i))) {
                return true;
            }
        }
        return false;
    }
}
