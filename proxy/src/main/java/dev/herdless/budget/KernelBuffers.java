package dev.herdless.budget;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.IntegerUnixChannelOption;
import io.netty.channel.unix.RawUnixChannelOption;
import io.netty.channel.unix.UnixChannel;
import io.netty.util.internal.PlatformDependent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;

/**
 * The memory that the kernel holds for one socket. A container is charged for it, although it is no part of the process.
 *
 * @param sendBytes not yet sent, or not yet acknowledged
 * @param receiveBytes not yet read
 */
record KernelBuffers(long sendBytes, long receiveBytes) {
    static final KernelBuffers EMPTY = new KernelBuffers(0, 0);

    private static final int GROWN_RECEIVE_BYTES = 192 * 1024;

    /** Linux doubles this, to allow for its own bookkeeping (socket(7)). */
    private static final int SHRUNK_RECEIVE_BYTES = 96 * 1024;

    private static final boolean LINUX = PlatformDependent.normalizedOs().equals("linux");

    // From Linux's asm-generic/socket.h, tcp.h and sock_diag.h.
    private static final int SOL_SOCKET = 1;
    private static final int IPPROTO_TCP = 6;
    private static final int SK_MEMINFO_RMEM_ALLOC = 0;
    private static final int SK_MEMINFO_WMEM_QUEUED = 5;
    private static final ChannelOption<ByteBuffer> SO_MEMINFO =
            new RawUnixChannelOption("SO_MEMINFO", SOL_SOCKET, 55, (SK_MEMINFO_WMEM_QUEUED + 1) * Integer.BYTES);
    private static final int TCPI_UNACKED = 6;
    private static final ChannelOption<ByteBuffer> TCP_INFO =
            new RawUnixChannelOption("TCP_INFO", IPPROTO_TCP, 11, (TCPI_UNACKED + 1) * Integer.BYTES);
    private static final ChannelOption<Integer> TCP_NOTSENT_LOWAT =
            new IntegerUnixChannelOption("TCP_NOTSENT_LOWAT", IPPROTO_TCP, 25);

    /** Asks Linux, at the cost of a system call. Elsewhere, a socket that takes no more is assumed to be full. */
    static KernelBuffers of(Channel channel) {
        try {
            if (isLinuxSocket(channel)) {
                IntBuffer info = read(channel, SO_MEMINFO);
                return new KernelBuffers(info.get(SK_MEMINFO_WMEM_QUEUED), info.get(SK_MEMINFO_RMEM_ALLOC));
            }
            return channel instanceof SocketChannel socket && isFull(socket)
                    ? new KernelBuffers(socket.config().getSendBufferSize(), 0)
                    : EMPTY;
        } catch (ChannelException closedOrUnsupported) {
            return EMPTY;
        }
    }

    /** Whether packets are on their way to the peer. None are if it has stopped reading and closed its window. */
    static boolean awaitsAcknowledgement(Channel channel) {
        try {
            return isLinuxSocket(channel) && read(channel, TCP_INFO).get(TCPI_UNACKED) > 0;
        } catch (ChannelException closedOrUnsupported) {
            return false;
        }
    }

    /**
     * Limits the bytes that wait in the kernel for the peer's window. Unlike {@code SO_SNDBUF}, this does not limit those
     * that are on their way, so a distant peer is not slowed down. A listener passes the limit on to what it accepts.
     */
    static void limitUnsent(Channel channel, int bytes) {
        try {
            if (isLinuxSocket(channel)) {
                channel.config().setOption(TCP_NOTSENT_LOWAT, bytes);
            }
        } catch (ChannelException closedOrUnsupported) {
            // The socket works without the limit.
        }
    }

    /**
     * Linux grows the receive buffer of a busy socket to megabytes, and never shrinks it. This takes that back. The buffer
     * then stays small for good, since setting its size turns the tuning off (tcp(7)).
     *
     * @return whether the buffer had grown
     */
    static boolean shrinkReceiveBuffer(Channel channel) {
        try {
            return channel instanceof SocketChannel socket
                    && socket.config().getReceiveBufferSize() > GROWN_RECEIVE_BYTES
                    && socket.config().setOption(ChannelOption.SO_RCVBUF, SHRUNK_RECEIVE_BYTES);
        } catch (ChannelException closedOrUnsupported) {
            return false;
        }
    }

    /** A channel is also unwritable while the {@link SocketMeter} holds its response back, with nothing to send. */
    private static boolean isFull(Channel channel) {
        ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
        return !channel.isWritable() && queue != null && !queue.isEmpty();
    }

    private static IntBuffer read(Channel channel, ChannelOption<ByteBuffer> option) {
        return channel.config().getOption(option).order(ByteOrder.nativeOrder()).asIntBuffer();
    }

    private static boolean isLinuxSocket(Channel channel) {
        return LINUX && channel instanceof UnixChannel;
    }
}
