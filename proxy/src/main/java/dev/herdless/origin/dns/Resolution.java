package dev.herdless.origin.dns;

import dev.herdless.origin.dns.DnsQueries.Query;
import io.netty.handler.codec.dns.DnsRecordType;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A name's addresses, and the DNS queries that gave them.
 *
 * <p>An address stays for as long as its own query fails, whatever other search domains, record types and name servers
 * say. It goes as soon as that query is answered without it, because a stopped container's address soon goes to
 * another.
 *
 * @param sources empty if the addresses did not come from a name server
 */
record Resolution(List<InetAddress> addresses, Set<Query> sources) {
    /** @param found by a new lookup; empty if it failed */
    Resolution updatedBy(List<InetAddress> found, DnsQueries queries) {
        // A timeout ends the search, so the queries that matter may never have been sent.
        boolean inconclusive = found.isEmpty() && queries.anyFailed();
        if (sources.isEmpty() && inconclusive) {
            return this;
        }
        Set<DnsRecordType> unanswered = sources.stream()
                .filter(source -> (inconclusive || queries.failed(source)) && !queries.foundRecordsFor(source))
                .map(Query::type)
                .collect(Collectors.toCollection(HashSet::new));
        // Behind an alias there are several sources, and the denial of any one removes the addresses.
        sources.stream().filter(queries::denied).map(Query::type).forEach(unanswered::remove);
        Set<Query> latest = queries.succeeded();
        if (unanswered.isEmpty()) {
            return new Resolution(List.copyOf(found), found.isEmpty() ? Set.of() : latest);
        }
        if (!found.isEmpty() && latest.stream().noneMatch(query -> cameFrom(query.name()))) {
            // The search went on to another name, which may be a wildcard of the search domain.
            return this;
        }
        Set<Query> merged = new HashSet<>(latest);
        sources.stream().filter(source -> unanswered.contains(source.type())).forEach(merged::add);
        Stream<InetAddress> kept = addresses.stream().filter(address -> unanswered.contains(typeOf(address)));
        // The type that was tried first stays first.
        List<InetAddress> all = Stream.concat(kept, found.stream())
                .distinct()
                .sorted(Comparator.comparing(address -> !typeOf(address).equals(typeOf(addresses.get(0)))))
                .toList();
        return new Resolution(all, all.isEmpty() ? Set.of() : merged);
    }

    private boolean cameFrom(String name) {
        return sources.stream().anyMatch(source -> source.name().equals(name));
    }

    private static DnsRecordType typeOf(InetAddress address) {
        return address instanceof Inet4Address ? DnsRecordType.A : DnsRecordType.AAAA;
    }
}
