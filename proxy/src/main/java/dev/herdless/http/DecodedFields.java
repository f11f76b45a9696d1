package dev.herdless.http;

import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An adapter that lets Netty's HTTP/1 decoder fill {@link Fields} directly, instead of its own hash table. Only the
 * methods that the decoder calls for every message are optimised.
 */
public final class DecodedFields extends HttpHeaders {
    public static final int MAX_LINE_BYTES = 16 * 1024;

    /** This and {@link #MAX_FIELDS} apply to requests. The decoder of responses has its own limits. */
    public static final int MAX_HEADER_BYTES = 64 * 1024;

    public static final int MAX_FIELDS = 1000;

    private static final int MAX_PART_BYTES = 64 * 1024;

    private record Factory(int maxFields) implements HttpHeadersFactory {
        @Override
        public HttpHeaders newHeaders() {
            return new DecodedFields(maxFields);
        }

        @Override
        public HttpHeaders newEmptyHeaders() {
            return newHeaders();
        }
    }

    private final Fields fields = new Fields();
    private final int maxFields;

    private DecodedFields(int maxFields) {
        this.maxFields = maxFields;
    }

    /** The configuration for a decoder of requests or of responses. */
    public static HttpDecoderConfig decoderConfig(int maxHeaderBytes, int maxFields) {
        Factory factory = new Factory(maxFields);
        return new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_LINE_BYTES)
                .setMaxHeaderSize(maxHeaderBytes)
                .setMaxChunkSize(MAX_PART_BYTES)
                .setHeadersFactory(factory)
                .setTrailersFactory(factory);
    }

    /** The headers or trailers of a message from a decoder with {@link #decoderConfig}. */
    public static Fields of(HttpHeaders headers) {
        return headers instanceof DecodedFields decoded ? decoded.fields : new Fields();
    }

    @Override
    public HttpHeaders add(CharSequence name, Object value) {
        if (fields.size() >= maxFields) {
            throw new TooLongHttpHeaderException("more than " + maxFields + " header lines");
        }
        fields.add(FieldName.of(name), value.toString());
        return this;
    }

    @Override
    public List<String> getAll(CharSequence name) {
        FieldName known = FieldName.of(name);
        return fields.has(known) ? fields.lines(known.lowerCase()) : List.of();
    }

    @Override
    public boolean contains(CharSequence name) {
        return fields.has(FieldName.of(name));
    }

    @Override
    public boolean containsValue(CharSequence name, CharSequence value, boolean ignoreCase) {
        return contains(name) && super.containsValue(name, value, ignoreCase);
    }

    @Override
    public @Nullable String get(String name) {
        List<String> lines = getAll(name);
        return lines.isEmpty() ? null : lines.get(0);
    }

    @Override
    public List<String> getAll(String name) {
        return getAll((CharSequence) name);
    }

    @Override
    public boolean contains(String name) {
        return contains((CharSequence) name);
    }

    @Override
    public HttpHeaders add(String name, Object value) {
        return add((CharSequence) name, value);
    }

    @Override
    public HttpHeaders add(String name, Iterable<?> values) {
        values.forEach(value -> add(name, value));
        return this;
    }

    @Override
    public HttpHeaders set(String name, Object value) {
        return remove(name).add(name, value);
    }

    @Override
    public HttpHeaders set(String name, Iterable<?> values) {
        return remove(name).add(name, values);
    }

    @Override
    public HttpHeaders remove(String name) {
        fields.removeIf(field -> field.lowerCase().equalsIgnoreCase(name));
        return this;
    }

    @Override
    public HttpHeaders clear() {
        fields.removeIf(field -> true);
        return this;
    }

    @Override
    public boolean isEmpty() {
        return size() == 0;
    }

    @Override
    public int size() {
        return fields.size();
    }

    @Override
    public List<Map.Entry<String, String>> entries() {
        return IntStream.range(0, size())
                .mapToObj(i -> Map.entry(fields.name(i).toString(), fields.value(i)))
                .toList();
    }

    @Override
    public Set<String> names() {
        return entries().stream().map(Map.Entry::getKey).collect(Collectors.toSet());
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    public Iterator<Map.Entry<String, String>> iterator() {
        return entries().iterator();
    }

    @Override
    public Iterator<Map.Entry<CharSequence, CharSequence>> iteratorCharSequence() {
        return entries().stream()
                .map(entry -> Map.<CharSequence, CharSequence>entry(entry.getKey(), entry.getValue()))
                .iterator();
    }

    @Override
    public Integer getInt(CharSequence name) {
        throw notUsedByDecoder();
    }

    @Override
    public int getInt(CharSequence name, int otherwise) {
        throw notUsedByDecoder();
    }

    @Override
    public Short getShort(CharSequence name) {
        throw notUsedByDecoder();
    }

    @Override
    public short getShort(CharSequence name, short otherwise) {
        throw notUsedByDecoder();
    }

    @Override
    public Long getTimeMillis(CharSequence name) {
        throw notUsedByDecoder();
    }

    @Override
    public long getTimeMillis(CharSequence name, long otherwise) {
        throw notUsedByDecoder();
    }

    @Override
    public HttpHeaders addInt(CharSequence name, int value) {
        throw notUsedByDecoder();
    }

    @Override
    public HttpHeaders addShort(CharSequence name, short value) {
        throw notUsedByDecoder();
    }

    @Override
    public HttpHeaders setInt(CharSequence name, int value) {
        throw notUsedByDecoder();
    }

    @Override
    public HttpHeaders setShort(CharSequence name, short value) {
        throw notUsedByDecoder();
    }

    private static UnsupportedOperationException notUsedByDecoder() {
        return new UnsupportedOperationException("read the message's Fields instead");
    }
}
