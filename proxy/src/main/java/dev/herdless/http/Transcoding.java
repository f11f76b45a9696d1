package dev.herdless.http;

import com.aayushatharva.brotli4j.Brotli4jLoader;
import com.aayushatharva.brotli4j.encoder.BrotliOutputStream;
import com.aayushatharva.brotli4j.encoder.Encoder;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPOutputStream;

/** Compresses and decompresses bodies. This takes milliseconds, so it must not run on an event loop. */
public final class Transcoding {
    private static final int BROTLI_QUALITY = 5;
    private static final int ZSTD_LEVEL = 6;
    private static final int STEP_BYTES = 16 * 1024;

    private Transcoding() {}

    /** @throws IOException if the body is damaged, or expands beyond the limit */
    public static Body decode(Body body, Coding coding, int limitBytes) throws IOException {
        if (coding == Coding.IDENTITY) {
            return body;
        }
        Body.Builder plain = new Body.Builder(-1);
        try (BodyDecoder decoder = new BodyDecoder(coding, limitBytes, plain::add)) {
            for (int at = 0; at < body.size(); at += Body.SEGMENT_BYTES) {
                decoder.add(body.piece(at, body.size()));
            }
            decoder.finish();
        }
        return plain.build();
    }

    public static Body encode(Body plain, Coding coding) throws IOException {
        if (coding == Coding.IDENTITY) {
            return plain;
        }
        Body.Builder encoded = new Body.Builder(-1);
        try (InputStream in = plain.stream();
                OutputStream out = encoder(coding, encoded)) {
            in.transferTo(out);
        }
        return encoded.build();
    }

    private static OutputStream encoder(Coding coding, OutputStream out) throws IOException {
        return switch (coding) {
            case IDENTITY -> out;
            case GZIP -> new GZIPOutputStream(out, STEP_BYTES);
            case ZSTD -> new ZstdOutputStreamNoFinalizer(out, ZSTD_LEVEL);
            case BROTLI -> {
                Brotli4jLoader.ensureAvailability();
                yield new BrotliOutputStream(out, new Encoder.Parameters().setQuality(BROTLI_QUALITY));
            }
        };
    }
}
