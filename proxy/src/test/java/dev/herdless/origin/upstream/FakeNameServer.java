package dev.herdless.origin.upstream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SequentialDnsServerAddressStreamProvider;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;

/** A DNS server on loopback (RFC 1035 §4). It knows A and AAAA records, and gives them a TTL of a day. */
final class FakeNameServer implements AutoCloseable {
    enum Mode {
        NORMAL(0),
        FAILING(2),
        /** NXDOMAIN, whatever the records say. */
        DENYING(3),
        REFUSING(5),
        SILENT(0);

        private final int code;

        Mode(int code) {
            this.code = code;
        }
    }

    private static final int TYPE_A = 1;
    private static final int TYPE_CNAME = 5;
    private static final int TYPE_AAAA = 28;
    private static final int HEADER_BYTES = 12;

    final Map<String, List<InetAddress>> records = new ConcurrentHashMap<>();

    /** CNAME records. The response leaves it to the resolver to ask for the target. */
    final Map<String, String> aliases = new ConcurrentHashMap<>();

    /** Exceptions to {@link #mode}, by name, or by name and type as in {@code api.test AAAA}. */
    final Map<String, Mode> modes = new ConcurrentHashMap<>();

    volatile Mode mode = Mode.NORMAL;

    private final DatagramSocket socket;

    FakeNameServer() {
        try {
            socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        new Thread(this::serve, "name-server").start();
    }

    /** Makes this the only server that a resolver asks, with one search domain. */
    void configure(DnsNameResolverBuilder resolver) {
        configure(resolver, this);
    }

    /** Makes a resolver ask these servers in turn, for both types of address and with one search domain. */
    static void configure(DnsNameResolverBuilder resolver, FakeNameServer... servers) {
        List<InetSocketAddress> addresses = Arrays.stream(servers)
                .map(server -> (InetSocketAddress) server.socket.getLocalSocketAddress())
                .toList();
        resolver.nameServerProvider(new SequentialDnsServerAddressStreamProvider(addresses))
                .resolvedAddressTypes(ResolvedAddressTypes.IPV4_PREFERRED)
                .searchDomains(List.of("svc.test"))
                .ndots(1);
    }

    @Override
    public void close() {
        socket.close();
    }

    private void serve() {
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[512], 512);
                socket.receive(packet);
                byte[] response = respondTo(packet.getData());
                if (response.length > 0) {
                    packet.setData(response);
                    socket.send(packet);
                }
            }
        } catch (IOException closed) {
            socket.close();
        }
    }

    /** Empty for no response. */
    private byte[] respondTo(byte[] query) {
        StringJoiner name = new StringJoiner(".");
        int at = HEADER_BYTES;
        for (; query[at] != 0; at += query[at] + 1) {
            name.add(new String(query, at + 1, query[at], US_ASCII));
        }
        int type = query[at + 2];
        Mode now =
                modes.getOrDefault(name + (type == TYPE_A ? " A" : " AAAA"), modes.getOrDefault(name.toString(), mode));
        if (now == Mode.SILENT) {
            return new byte[0];
        }
        String target = aliases.get(name.toString());
        List<InetAddress> known = records.get(name.toString());
        int code = now == Mode.NORMAL && known == null && target == null ? Mode.DENYING.code : now.code;
        List<byte[]> data = List.of();
        if (code == 0 && target != null) {
            data = List.of(encode(target));
        } else if (code == 0) {
            data = known.stream()
                    .map(InetAddress::getAddress)
                    .filter(address -> type == (address.length == 4 ? TYPE_A : TYPE_AAAA))
                    .toList();
        }

        ByteBuffer response = ByteBuffer.allocate(512).put(query, 0, 2);
        response.putShort((short) (0x8180 | code))
                .putShort((short) 1)
                .putShort((short) data.size())
                .putInt(0);
        response.put(query, HEADER_BYTES, at + 5 - HEADER_BYTES);
        for (byte[] each : data) {
            response.putShort((short) (0xc000 | HEADER_BYTES))
                    .putShort((short) (target == null ? type : TYPE_CNAME))
                    .putShort((short) 1);
            response.putInt(86_400).putShort((short) each.length).put(each);
        }
        return Arrays.copyOf(response.array(), response.position());
    }

    private static byte[] encode(String name) {
        ByteBuffer labels = ByteBuffer.allocate(name.length() + 2);
        for (String label : name.split("\\.", -1)) {
            labels.put((byte) label.length()).put(label.getBytes(US_ASCII));
        }
        return labels.array();
    }
}
