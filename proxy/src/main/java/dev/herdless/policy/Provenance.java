package dev.herdless.policy;

import dev.herdless.http.Digest;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a stored response took for granted, so that a change of the settings drops just the entries that it makes wrong.
 * An entry stays right while its origin keeps one of the servers that it had, and while the route keeps each setting
 * that left something of its fetch out of the key.
 *
 * @param servers a digest of each
 * @param relaxations as {@link SharingSettings#relaxations} names them
 * @param warmed whether it was fetched for no client, and so serves all {@link Preferences}
 */
public record Provenance(List<Long> servers, List<String> relaxations, boolean warmed) {
    /** For a response from this origin that relied on no relaxation. */
    public static Provenance of(Route.Source origin) {
        List<Long> servers = origin.servers().stream()
                .map(server ->
                        Digest.of(server.url() + " " + server.preserveHost()).high())
                .sorted()
                .toList();
        return new Provenance(servers, List.of(), false);
    }

    /** @param sent the request that the response was fetched with */
    static Provenance of(Route route, Request sent, Fields response) {
        List<String> used = route.sharing().relaxations();
        used.removeIf(relaxation -> !wasUsed(relaxation, route.sharing(), sent, response));
        return used.isEmpty()
                ? route.provenance()
                : new Provenance(route.provenance().servers, List.copyOf(used), false);
    }

    /** For a response whose request may have relied on any of the route's settings. */
    public static Provenance ofUnknownRequest(Route route) {
        return new Provenance(
                route.provenance().servers, List.copyOf(route.sharing().relaxations()), false);
    }

    public Provenance asWarmed() {
        return new Provenance(servers, relaxations, true);
    }

    /** Asked on every hit. Most entries have their route's own instance. */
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
        return !Collections.disjoint(servers, route.provenance().servers);
    }

    private static boolean wasUsed(String relaxation, SharingSettings sharing, Request sent, Fields response) {
        return switch (relaxation) {
            case SharingSettings.SHARED -> CallerCredentials.first(sharing, sent.target(), sent.fields()) != null;
            case SharingSettings.DROP_SET_COOKIE -> response.has(Header.SET_COOKIE);
            case SharingSettings.SORT_QUERY ->
                !KeyPolicy.keyedTarget(sharing, sent.target()).equals(sent.target());
            default -> {
                Stream<String> names = relaxation.startsWith(SharingSettings.IGNORE_QUERY)
                        ? Arrays.stream(Syntax.after(sent.target(), '?').split("&", -1))
                                .map(parameter -> Syntax.before(parameter, '='))
                        : sent.fields().names().map(FieldName::lowerCase);
                yield names.anyMatch(name -> Globs.matches(Syntax.after(relaxation, ' '), name));
            }
        };
    }
}
