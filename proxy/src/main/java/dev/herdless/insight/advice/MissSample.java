package dev.herdless.insight.advice;

import dev.herdless.http.CallerNames;
import dev.herdless.http.Digest;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Request;
import dev.herdless.http.Syntax;
import dev.herdless.http.Targets;
import dev.herdless.http.Vary;
import dev.herdless.policy.Admission;
import dev.herdless.policy.Key;
import dev.herdless.policy.KeyPolicy;
import dev.herdless.policy.Route;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request that fetched, reduced to hashes. Its key is taken apart by asking the real policy what the key
 * would have been without each parameter and header.
 *
 * @param parts those that count in its key, each with a hash of its value
 * @param rest a hash of its key without them
 */
record MissSample(Map<Part, Long> parts, long rest, Answer answer) {
    private static final int MAX_PARTS = 16;
    private static final int MAX_NAME_LENGTH = 40;
    private static final Pattern NAME_AND_VALUE = Pattern.compile("[!-~&&[^=]]+=[^=;][^;]*");
    private static final Pattern MEANS_MORE_IN_SETTINGS = Pattern.compile("[*,$]");

    static final Set<Part> PREFERENCES = Set.of(new Part(true, "accept"), new Part(true, "accept-language"));

    /**
     * @param status {@link #STORED_200}, or that of an answer of another kind
     * @param checksum of its body
     */
    record Answer(int status, long checksum, long atMillis, long freshUntilMillis) {
        static final int STORED_200 = 0;
    }

    /** A query parameter, or a header with its name in lower case. */
    record Part(boolean isHeader, String name) {
        String valueIn(Request request) {
            return String.join(
                    "&",
                    isHeader
                            ? request.fields().lines(name)
                            : parameters(request).filter(this::isNameOf).toList());
        }

        Request removedFrom(Request request) {
            Fields fields = request.fields();
            String target = request.target();
            if (isHeader) {
                fields = fields.copy().removeIf(field -> field.lowerCase().equals(name));
            } else {
                String query = parameters(request).filter(p -> !isNameOf(p)).collect(Collectors.joining("&"));
                target = Syntax.before(target, '?') + (query.isEmpty() ? "" : "?" + query);
            }
            return request.with(target, fields);
        }

        private boolean isNameOf(String parameter) {
            return Syntax.before(parameter, '=').equals(name);
        }
    }

    /** Empty if the key cannot be made from the request's head. */
    static Optional<MissSample> of(Route route, Request request, Vary vary, Answer answer) {
        Request bare = request;
        Key rest = keyOf(route, request, vary);
        if (rest == null) {
            return Optional.empty();
        }
        Map<Part, Long> parts = new HashMap<>();
        for (Part part : candidates(route, request, vary)) {
            Request without = part.removedFrom(bare);
            Key other = keyOf(route, without, vary);
            if (other != null && !other.equals(rest)) {
                parts.put(
                        part,
                        Digest.of(part.name + '\n' + part.valueIn(request)).high());
                bare = without;
                rest = other;
            }
        }
        return Optional.of(new MissSample(Map.copyOf(parts), rest.digest().high(), answer));
    }

    /** Equal for the misses that would have had one key, had these parts been ignored. */
    long keyIgnoring(Collection<Part> ignored) {
        long key = rest;
        for (Map.Entry<Part, Long> part : parts.entrySet()) {
            key += ignored.contains(part.getKey()) ? 0 : part.getValue();
        }
        return key;
    }

    private static @Nullable Key keyOf(Route route, Request request, Vary vary) {
        return KeyPolicy.admit(route, request) instanceof Admission.Cacheable cacheable
                ? cacheable.key().varying(vary, cacheable.fields(), request.peer())
                : null;
    }

    /** Never a credential: ignoring one would let anyone have its answer. A lone word in a query may be one too. */
    private static List<Part> candidates(Route route, Request request, Vary vary) {
        Stream<Part> query = parameters(request)
                .filter(NAME_AND_VALUE.asMatchPredicate())
                .filter(parameter -> Targets.redact("?" + parameter).equals("?" + parameter))
                .map(parameter -> new Part(false, Syntax.before(parameter, '=')));
        Stream<Part> headers = IntStream.range(0, request.fields().size())
                .mapToObj(request.fields()::name)
                .filter(name -> name.kind() == FieldKind.CUSTOM
                        || PREFERENCES.contains(new Part(true, name.lowerCase()))
                        || vary.names().contains(name.lowerCase())
                        || route.sharing().keyHeaders().contains(name.lowerCase()))
                .filter(name -> name.kind() != FieldKind.CREDENTIAL && !CallerNames.isTenant(name.lowerCase()))
                .map(FieldName::lowerCase)
                .filter(name -> !route.sharing().credentialHeaders().contains(name) && !shapesHead(name, vary))
                .map(name -> new Part(true, name));
        return Stream.concat(query, headers)
                .filter(part -> part.name.length() <= MAX_NAME_LENGTH
                        && !MEANS_MORE_IN_SETTINGS.matcher(part.name).find())
                .distinct()
                .limit(MAX_PARTS)
                .toList();
    }

    /** Such a request header changes a response's head, so equal bodies say nothing of it. */
    private static boolean shapesHead(String name, Vary vary) {
        return name.equals("origin")
                || (name.equals("accept-language") && vary.names().contains(name));
    }

    private static Stream<String> parameters(Request request) {
        return Arrays.stream(Syntax.after(request.target(), '?').split("&", -1)).filter(text -> !text.isEmpty());
    }
}
