package dev.herdless.origin.dns;

import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import io.netty.resolver.dns.DnsNameResolverException;
import io.netty.resolver.dns.DnsQueryLifecycleObserver;
import io.netty.resolver.dns.DnsQueryLifecycleObserverFactory;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Records how each query of one lookup ended. It is used only on that lookup's event loop.
 *
 * <p>A lookup asks for A and AAAA records, under each search domain, from one name server after another. Netty's result
 * has only the addresses that were found or the last error, so it does not tell a name that was removed from one whose
 * query failed along the way.
 */
public final class DnsQueries implements DnsQueryLifecycleObserverFactory {
    record Query(String name, DnsRecordType type, InetSocketAddress server) {}

    /** The response had addresses or an alias. */
    private final Set<Query> succeeded = new HashSet<>();

    /** The response was NXDOMAIN, or had no record of the type. */
    private final Set<Query> denied = new HashSet<>();

    /** No response came, or an error such as SERVFAIL or REFUSED, which says nothing about the name (RFC 8767 §4). */
    private final Set<Query> failed = new HashSet<>();

    Set<Query> succeeded() {
        return Set.copyOf(succeeded);
    }

    /** From any name server. */
    boolean foundRecordsFor(Query query) {
        return succeeded.stream().anyMatch(other -> other.name.equals(query.name) && other.type.equals(query.type));
    }

    boolean denied(Query query) {
        return denied.contains(query);
    }

    boolean failed(Query query) {
        return failed.contains(query);
    }

    /** Also true if no query could be sent at all. */
    boolean anyFailed() {
        return !failed.isEmpty() || (succeeded.isEmpty() && denied.isEmpty());
    }

    @Override
    public DnsQueryLifecycleObserver newDnsQueryLifecycleObserver(DnsQuestion question) {
        return new Observer(question);
    }

    private final class Observer implements DnsQueryLifecycleObserver {
        private final DnsQuestion question;

        /** Null unless a response is awaited. Netty also reports a failure when it has no server left to ask. */
        private @Nullable Query sent;

        Observer(DnsQuestion question) {
            this.question = question;
        }

        @Override
        public void queryWritten(InetSocketAddress server, ChannelFuture written) {
            sent = new Query(question.name(), question.type(), server);
        }

        @Override
        public void querySucceed() {
            end(succeeded);
        }

        @Override
        public DnsQueryLifecycleObserver queryCNAMEd(DnsQuestion target) {
            end(succeeded);
            return new Observer(target);
        }

        /** Netty reports a negative response here too, with an exception of a private class. */
        @Override
        public void queryFailed(Throwable cause) {
            end(cause instanceof DnsNameResolverException ? failed : denied);
        }

        @Override
        public DnsQueryLifecycleObserver queryNoAnswer(DnsResponseCode code) {
            end(failed);
            return this;
        }

        /** A referral to other servers says nothing about the name either. */
        @Override
        public DnsQueryLifecycleObserver queryRedirected(List<InetSocketAddress> servers) {
            end(failed);
            return this;
        }

        @Override
        public void queryCancelled(int queriesLeft) {
            end(failed);
        }

        private void end(Set<Query> outcome) {
            if (sent != null) {
                outcome.add(sent);
                sent = null;
            }
        }
    }
}
