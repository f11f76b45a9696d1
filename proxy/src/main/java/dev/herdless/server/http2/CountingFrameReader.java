package dev.herdless.server.http2;

import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.DefaultHttp2FrameReader;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameListener;
import io.netty.handler.codec.http2.Http2FrameTypes;

/**
 * Netty's frame reader, and a count of what it holds of an unfinished header block. Netty tells nobody about a block
 * until its last frame, so this follows the headers of the frames that Netty has consumed (RFC 9113 §4.1).
 */
final class CountingFrameReader extends DefaultHttp2FrameReader {
    /** Tiny CONTINUATION frames could keep a header block open for a long time without reaching its size limit. */
    private static final int MAX_SMALL_CONTINUATION_FRAMES = 16;

    private static final int TYPE_OFFSET = 3;
    private static final int FLAGS_OFFSET = 4;

    /** Netty consumes a frame's header and its payload separately, but each of them whole. */
    private int unconsumedPayloadBytes;

    private int blockBytes;
    private int blockBytesAfterFrame;

    CountingFrameReader() {
        super(Http2RequestHeaders.newDecoder(), MAX_SMALL_CONTINUATION_FRAMES);
    }

    int unfinishedBlockBytes() {
        return blockBytes;
    }

    @Override
    public void readFrame(ChannelHandlerContext context, ByteBuf input, Http2FrameListener listener)
            throws Http2Exception {
        int from = input.readerIndex();
        try {
            super.readFrame(context, input, listener);
        } finally {
            follow(input, from, input.readerIndex());
        }
    }

    private void follow(ByteBuf input, int from, int to) {
        int at = from;
        while (at + unconsumedPayloadBytes <= to) {
            at += unconsumedPayloadBytes;
            unconsumedPayloadBytes = 0;
            blockBytes = blockBytesAfterFrame;
            if (at + FRAME_HEADER_LENGTH > to) {
                return;
            }
            unconsumedPayloadBytes = input.getUnsignedMedium(at);
            blockBytesAfterFrame = leavesBlockOpen(input, at) ? blockBytes + unconsumedPayloadBytes : 0;
            at += FRAME_HEADER_LENGTH;
        }
    }

    private static boolean leavesBlockOpen(ByteBuf input, int frame) {
        byte type = input.getByte(frame + TYPE_OFFSET);
        return (type == Http2FrameTypes.HEADERS || type == Http2FrameTypes.CONTINUATION)
                && (input.getByte(frame + FLAGS_OFFSET) & Http2Flags.END_HEADERS) == 0;
    }
}
