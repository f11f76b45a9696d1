package dev.herdless.loadtest.origin;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Writes JSON documents of one shape and an exact size: an opening, as many items as fit, and a last text field that
 * takes up the rest.
 *
 * <p>A shape is three lines of a resource: the opening, an item, and what leads to the last text. In them {@code <hex
 * 8>}, {@code <digits 4>} and {@code <words 12>} stand for random values of that length, and {@code <a|b>} for a choice.
 */
final class DocumentShape {
    private static final int MAX_ITEM_BYTES = 2048;
    private static final byte[] HEX = "0123456789abcdef".getBytes(US_ASCII);
    private static final byte[] END = "\"}".getBytes(US_ASCII);

    private interface Part {
        void write(ByteBuffer out, SplittableRandom random);
    }

    private final Vocabulary vocabulary;
    private final List<Part> opening;
    private final List<Part> item;
    private final byte[] closing;

    private DocumentShape(List<String> lines, Vocabulary vocabulary) {
        this.vocabulary = vocabulary;
        opening = parse(lines.get(0));
        item = parse(lines.get(1));
        closing = lines.get(2).getBytes(US_ASCII);
    }

    /** The shapes in a resource beside this class, which has a blank line between them. */
    static List<DocumentShape> load(String resource, Vocabulary vocabulary) {
        try (var stream = requireNonNull(DocumentShape.class.getResourceAsStream(resource), resource)) {
            return Arrays.stream(new String(stream.readAllBytes(), US_ASCII).split("\n\n"))
                    .map(shape -> new DocumentShape(shape.lines().toList(), vocabulary))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A document that is too short for the opening is cut off, and so is not valid JSON. 200 bytes are enough. */
    byte[] write(SplittableRandom random, int sizeBytes) {
        var out = ByteBuffer.allocate(sizeBytes + MAX_ITEM_BYTES);
        int textEnd = sizeBytes - END.length;
        opening.forEach(part -> part.write(out, random));
        writeItems(out, random, textEnd - closing.length);
        out.put(closing);
        while (out.position() < textEnd) {
            out.put(vocabulary.word(random)).put((byte) ' ');
        }
        return Arrays.copyOf(out.put(textEnd, END).array(), sizeBytes);
    }

    private void writeItems(ByteBuffer out, SplittableRandom random, int limit) {
        int start = out.position();
        int end = start;
        while (out.position() <= limit) {
            end = out.position();
            if (end > start) {
                out.put((byte) ',');
            }
            item.forEach(part -> part.write(out, random));
        }
        out.position(end);
    }

    private List<Part> parse(String line) {
        var parts = new ArrayList<Part>();
        var pieces = line.split("[<>]", -1);
        for (int i = 0; i < pieces.length; i++) {
            parts.add(i % 2 == 0 ? literal(pieces[i]) : placeholder(pieces[i]));
        }
        return parts;
    }

    private static Part literal(String text) {
        var bytes = text.getBytes(US_ASCII);
        return (out, random) -> out.put(bytes);
    }

    private Part placeholder(String text) {
        if (text.contains("|")) {
            var choices =
                    Arrays.stream(text.split("\\|")).map(DocumentShape::literal).toList();
            return (out, random) -> choices.get(random.nextInt(choices.size())).write(out, random);
        }
        var kindAndLength = text.split(" ", -1);
        int length = Integer.parseInt(kindAndLength[1]);
        return switch (kindAndLength[0]) {
            case "hex" -> (out, random) -> writeHex(out, random, length);
            case "digits" -> (out, random) -> writeDigits(out, random, length);
            case "words" -> (out, random) -> writeWords(out, random, length);
            default -> throw new IllegalArgumentException("Unknown placeholder: " + text);
        };
    }

    private static void writeHex(ByteBuffer out, SplittableRandom random, int length) {
        for (int i = 0; i < length; i++) {
            out.put(HEX[random.nextInt(16)]);
        }
    }

    /** JSON allows no leading zero. */
    private static void writeDigits(ByteBuffer out, SplittableRandom random, int length) {
        for (int i = 0; i < length; i++) {
            out.put(HEX[i == 0 ? 1 + random.nextInt(9) : random.nextInt(10)]);
        }
    }

    private void writeWords(ByteBuffer out, SplittableRandom random, int count) {
        out.put(vocabulary.word(random));
        for (int i = 1; i < count; i++) {
            out.put((byte) ' ').put(vocabulary.word(random));
        }
    }
}
