package dev.herdless.policy;

import dev.herdless.http.CallerNames;
import dev.herdless.http.Directives;
import dev.herdless.http.FieldKind;
import dev.herdless.http.FieldName;
import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.ParseCache;
import dev.herdless.http.ResponseHead;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The fields of a response that describe its own request or caller. Only that caller gets them; no entry has them. */
public final class RequesterFields {
    private static final Pattern OF_ONE_REQUEST = Pattern.compile(
            "(.*-)?(rate-?limit(ing)?|quota|api-call-limit)(-.*)?|server-timing|authentication-info"
                    + "|sforce-limit-info|x-(runtime|(response|process|processing|execution)-time|envoy-upstream-service-time|kong-(proxy|upstream)-latency)");

    private static final ParseCache<Boolean> IS_OF_ONE_REQUEST =
            new ParseCache<>(name -> OF_ONE_REQUEST.matcher(name).matches());

    /** A shorter value could be in a request and in its response by chance. */
    private static final int SHORTEST_ID = 8;

    private final Route route;
    private final Key key;
    private final Fields request;
    private final Fields response;

    private RequesterFields(Route route, Key key, Fields request, Fields response) {
        this.route = route;
        this.key = key;
        this.request = request;
        this.response = response;
    }

    /** @param own the head for the requester; null if the stored one lacks nothing */
    public record Split(ResponseHead stored, @Nullable ResponseHead own) {}

    /**
     * A storable response has {@code Set-Cookie} only if the route drops it, so neither head has that.
     *
     * @param key the response's own, with its {@code Vary}
     */
    public static Split split(Route route, Key key, Fields request, ResponseHead head) {
        Fields fields = head.fields().copy().remove(Header.SET_COOKIE);
        RequesterFields rules = new RequesterFields(route, key, request, fields);
        Set<String> uncached = Directives.targeted(fields) == null
                ? Set.copyOf(Directives.of(fields).uncachedFields())
                : Set.of();
        Fields stored = new Fields();
        for (int i = 0; i < fields.size(); i++) {
            FieldName name = fields.name(i);
            if (!uncached.contains(name.lowerCase()) && !rules.isOwn(i)) {
                stored.add(name, fields.value(i));
            }
        }
        return new Split(head.with(stored), stored.size() == fields.size() ? null : head.with(fields));
    }

    private boolean isOwn(int line) {
        FieldName name = response.name(line);
        return switch (name.kind()) {
            case PER_REQUEST -> true;
            case CREDENTIAL, CERTIFICATE ->
                IS_OF_ONE_REQUEST.get(name.lowerCase())
                        || (key.audience() == Key.Audience.EVERYONE && isSecret(name))
                        || isEcho(line);
            case CUSTOM -> IS_OF_ONE_REQUEST.get(name.lowerCase()) || isEcho(line);
            default -> name.lowerCase().equals("idempotency-key") || name.is(Header.X_FORWARDED_FOR);
        };
    }

    /** A response's signature is about its content, and the same for all. */
    private static boolean isSecret(FieldName name) {
        return CallerNames.isSecret(name.lowerCase()) && !name.lowerCase().contains("signature");
    }

    /** Whether it repeats a request field that is not in the key, under that name or, if it is an id, under any. */
    private boolean isEcho(int line) {
        FieldName name = response.name(line);
        String value = response.value(line);
        for (int i = 0; i < request.size(); i++) {
            FieldName asked = request.name(i);
            if (asked.kind() == FieldKind.PER_REQUEST) {
                if (value.length() >= SHORTEST_ID && value.equals(request.value(i)) && isOutOfKey(asked)) {
                    return true;
                }
            } else if (asked.lowerCase().equals(name.lowerCase()) && mayDifferUnderKey(asked)) {
                return true;
            }
        }
        return false;
    }

    private boolean mayDifferUnderKey(FieldName asked) {
        SharingSettings sharing = route.sharing();
        return (sharing.isCredential(asked) || sharing.ignoreHeaders().matches(asked.lowerCase())) && isOutOfKey(asked);
    }

    private boolean isOutOfKey(FieldName asked) {
        return !key.vary().names().contains(asked.lowerCase())
                && !KeyedFields.in(key).contains(asked.lowerCase());
    }
}
