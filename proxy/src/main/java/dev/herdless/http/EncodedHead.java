package dev.herdless.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A response head as HTTP/1.1 sends it, less the closing blank line, so that a hit only has to copy it.
 * It is also the smallest form to keep: most stored heads are never looked into again.
 */
public final class EncodedHead {
    private static final int STATUS_AT = "HTTP/1.1 ".length();
    private static final int REASON_AT = "HTTP/1.1 200 ".length();

    private final byte[] bytes;
    private volatile @Nullable ResponseHead decoded;

    private EncodedHead(byte[] bytes) {
        this.bytes = bytes;
    }

    public static EncodedHead of(ResponseHead head) {
        return new EncodedHead(HeadBuffer.take().head(head).toByteArray());
    }

    /** @throws IllegalArgumentException if these are not the {@link #bytes} of a head */
    public static EncodedHead read(byte[] bytes) {
        EncodedHead head = new EncodedHead(bytes);
        if (bytes.length < REASON_AT + 2 || !Arrays.equals(of(head.split()).bytes, bytes)) {
            throw new IllegalArgumentException("not a response head");
        }
        return head;
    }

    /** Not to be changed. */
    public byte[] bytes() {
        return bytes;
    }

    public int status() {
        return (bytes[STATUS_AT] - '0') * 100 + (bytes[STATUS_AT + 1] - '0') * 10 + (bytes[STATUS_AT + 2] - '0');
    }

    /** Shared between threads, so its fields are not to be changed. */
    public ResponseHead decoded() {
        ResponseHead head = decoded;
        if (head == null) {
            head = split();
            decoded = head;
        }
        return head;
    }

    private ResponseHead split() {
        List<String> lines = new String(bytes, REASON_AT, bytes.length - REASON_AT, ISO_8859_1)
                .lines()
                .toList();
        Fields fields = new Fields();
        for (String line : lines.subList(1, lines.size())) {
            fields.add(Syntax.before(line, ':'), Syntax.after(line, ' '));
        }
        return new ResponseHead(status(), lines.get(0), fields);
    }
}
