package dev.herdless.http;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Spares Netty's decoder the field lines that it has already read on this connection, which are most of them.
 *
 * <p>Nothing is parsed here. An earlier head's fields are kept beside their bytes, and where the very same bytes are
 * next in the buffer, they are skipped and the same fields are taken. The decoder reads every other line, and judges
 * the whole. Skipped bytes do not count against its limit on a head's size.
 */
public final class RepeatedLines {
    private static final int MAX_BYTES = 4096;
    private static final int MAX_LINES = 64;

    /** Not from the first head, which is often a connection's last. */
    private static final int FIRST_LESSON = 2;

    /** A connection whose heads are all different, as a load balancer's may be, pays for learning only so often. */
    private static final int HEADS_BETWEEN_LESSONS = 8;

    /** The decoders count these lines themselves. */
    private static final long NEVER_SKIPPED = Header.mask(Header.CONTENT_LENGTH);

    /** @param starts of each line in {@code bytes}, and then the end of the last */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed.
    private record Lesson(Fields fields, ByteBuffer bytes, int[] starts) {}

    private final int maxFields;
    private @Nullable Lesson lesson;
    private int headsUntilLesson = FIRST_LESSON;
    private @Nullable DecodedFields head;
    private int expectedLine;
    private int skippedLines;

    /** @param maxFields that a head may have */
    public RepeatedLines(int maxFields) {
        this.maxFields = maxFields;
    }

    /** The decoder has read a start line. Returns what it is to add the fields to. */
    public DecodedFields beginHead(ByteBuf in) {
        DecodedFields begun = new DecodedFields(maxFields);
        head = begun;
        expectedLine = 0;
        skippedLines = 0;
        if (lesson != null) {
            int end = skip(lesson, in);
            DecodedFields.of(begun).addAll(lesson.fields, 0, end);
        }
        return begun;
    }

    /** The decoder has read a line of this name, and will add it once it has seen that the next does not continue it. */
    public void afterLine(FieldName name, ByteBuf in) {
        if (lesson == null || head == null) {
            return;
        }
        int known = lesson.fields.indexOf(name, expectedLine);
        int first = known < 0 ? expectedLine : known + 1;
        expectedLine = first;
        head.addAfterNext(lesson.fields, first, skip(lesson, in));
    }

    /** The decoder has made something: the head, if one was under way. Call it before the head is handed on. */
    public void endHead() {
        if (head != null && --headsUntilLesson <= 0) {
            Fields fields = DecodedFields.of(head);
            headsUntilLesson = HEADS_BETWEEN_LESSONS;
            if (skippedLines < fields.size() - 1) {
                lesson = learn(fields);
            }
        }
        head = null;
    }

    /** Gives back the memory, unless a head is under way. */
    public void forget() {
        if (head == null) {
            lesson = null;
            headsUntilLesson = FIRST_LESSON;
        }
    }

    public boolean isWithinHead() {
        return head != null;
    }

    /** Moves past the expected lines that are next in the buffer. Returns the line that is expected then. */
    private int skip(Lesson known, ByteBuf in) {
        int first = expectedLine;
        int offset = known.starts[first];
        int length = Math.min(known.bytes.capacity() - offset, in.readableBytes() - 1);
        if (length <= 0) {
            return first;
        }
        int mismatch = in.nioBuffer(in.readerIndex(), length).mismatch(known.bytes.slice(offset, length));
        int sameUntil = offset + (mismatch < 0 ? length : mismatch);
        int end = first;
        while (end < known.fields.size()
                && known.starts[end + 1] <= sameUntil
                && !known.fields.name(end).isAny(NEVER_SKIPPED)) {
            end++;
        }
        if (end > first && isBlank(in.getByte(in.readerIndex() + known.starts[end] - offset))) {
            // RFC 9112 §5.2: the last line is folded.
            end--;
        }
        in.skipBytes(known.starts[end] - offset);
        skippedLines += end - first;
        expectedLine = end;
        return end;
    }

    /** Keeps the fields that the decoder would make again from the line that each is written as. */
    private static Lesson learn(Fields fields) {
        Fields kept = new Fields();
        HeadBuffer text = HeadBuffer.take();
        int[] starts = new int[Math.min(fields.size(), MAX_LINES) + 1];
        for (int i = 0; i < starts.length - 1; i++) {
            FieldName name = fields.name(i);
            String value = fields.value(i);
            boolean fits = text.length() + name.lowerCase().length() + value.length() < MAX_BYTES;
            if (fits && value.trim().length() == value.length()) {
                kept.add(name, value);
                starts[kept.size()] = text.field(name, value).length();
            }
        }
        return new Lesson(kept, ByteBuffer.wrap(text.toByteArray()), starts);
    }

    private static boolean isBlank(byte b) {
        return b == ' ' || b == '\t';
    }
}
