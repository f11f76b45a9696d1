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
 * A name's addresses, and the DNS queries that produced them.
 *
 * <p>One lookup makes several queries, for each record type, search domain and name server, and some may fail while
 * others succeed. An address is kept for as long as the query that produced it fails, whatever the other queries
 * return, so that a DNS outage does not become an origin outage. It is dropped as soon as that query gets a response
 * without it, because the address of a stopped container is soon given to another.
 *
 * @param sources empty if the addresses did not come from a name server
 */
record Resolution(List<InetAddress> addresses, Set<Query> sources) {
    /** @param found the addresses from a new lookup; empty if it failed */
    Resolution updatedBy(List<InetAddress> found, DnsQueries queries) {
        // A timeout ends the search, so the queries that matter may never have been sent.
        boolean inconclusive = found.isEmpty() && queries.anyFailed();
        if (sources.isEmpty() && inconclusive) {
            return this;
        }
        Set<DnsRecordType> failedTypes = sources.stream()
                .filter(source -> (inconclusive || queries.failed(source)) && !queries.foundRecordsFor(source))
                .map(Query::type)
                .collect(Collectors.toCollection(HashSet::new));
        // A CNAME chain has several source queries. A negative response to any of them removes the addresses.
        sources.stream().filter(queries::denied).map(Query::type).forEach(failedTypes::remove);
        Set<Query> latest = queries.succeeded();
        if (failedTypes.isEmpty()) {
            return new Resolution(List.copyOf(found), found.isEmpty() ? Set.of() : latest);
        }
        if (!found.isEmpty() && latest.stream().noneMatch(query -> cameFrom(query.name()))) {
            // The search went on to another name, which may be a wildcard of the search domain.
            return this;
        }
        Set<Query> merged = new HashSet<>(latest);
        sources.stream().filter(source -> failedTypes.contains(source.type())).forEach(merged::add);
        Stream<InetAddress> kept = addresses.stream().filter(address -> failedTypes.contains(typeOf(address)));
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
