package dev.herdless.origin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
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

/** A DNS server on loopback (RFC 1035 §4). It knows A records, and gives them a TTL of a day. */
final class NameServer implements AutoCloseable {
    enum Mood {
        HELPFUL,
        FAILING,
        SILENT
    }

    private static final int HEADER_BYTES = 12;

    final Map<String, List<InetAddress>> records = new ConcurrentHashMap<>();
    volatile Mood mood = Mood.HELPFUL;

    private final DatagramSocket socket;

    NameServer() {
        try {
            socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        new Thread(this::serve, "name-server").start();
    }

    /** Makes this the only server that a resolver asks, with one search domain. */
    void takeOver(DnsNameResolverBuilder resolver) {
        resolver.nameServerProvider(
                        new SingletonDnsServerAddressStreamProvider((InetSocketAddress) socket.getLocalSocketAddress()))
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
                if (mood != Mood.SILENT) {
                    packet.setData(answer(packet.getData()));
                    socket.send(packet);
                }
            }
        } catch (IOException closed) {
            socket.close();
        }
    }

    private byte[] answer(byte[] query) {
        StringJoiner name = new StringJoiner(".");
        int at = HEADER_BYTES;
        for (; query[at] != 0; at += query[at] + 1) {
            name.add(new String(query, at + 1, query[at], US_ASCII));
        }
        List<InetAddress> known = records.get(name.toString());
        int code = mood == Mood.FAILING ? 2 : known == null ? 3 : 0;
        List<InetAddress> addresses = code == 0 && query[at + 2] == 1 ? known : List.of();

        ByteBuffer answer = ByteBuffer.allocate(512).put(query, 0, 2);
        answer.putShort((short) (0x8180 | code))
                .putShort((short) 1)
                .putShort((short) addresses.size())
                .putInt(0);
        answer.put(query, HEADER_BYTES, at + 5 - HEADER_BYTES);
        for (InetAddress address : addresses) {
            answer.putShort((short) (0xc000 | HEADER_BYTES)).putShort((short) 1).putShort((short) 1);
            answer.putInt(86_400).putShort((short) 4).put(address.getAddress());
        }
        return Arrays.copyOf(answer.array(), answer.position());
    }
}
