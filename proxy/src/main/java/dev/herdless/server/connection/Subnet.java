package dev.herdless.server.connection;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A range of IP addresses, as CIDR notation gives it. */
public record Subnet(InetAddress address, int prefixBits) {
    boolean contains(InetSocketAddress peer) {
        return new IpSubnetFilterRule(address, prefixBits, IpFilterRuleType.ACCEPT).matches(peer);
    }
}
