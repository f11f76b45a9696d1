package dev.herdless.http;

import java.util.Locale;
import java.util.regex.Pattern;

/** Guesses from the name of a header, cookie or query parameter whether its value identifies the caller. */
public final class CallerNames {
    private static final Pattern CALLER_WORDS = Pattern.compile(
            "auth|token|secret|session|signature|jwt|tenant|account|passw|credential|cookie|bearer|oidc|principal"
                    + "|user(?!-?agent)|(keys?|cert|sig|hmac)(?![a-z])|(?<![a-z])(sid|otp|uid|pwd)(?![a-z])");

    private static final Pattern TENANT_WORDS =
            Pattern.compile("tenant|account|acct|organi[sz]ation|workspace|company|customer|realm"
                    + "|(?<![a-z])(org|team|project)(id|name|slug)?(?![a-z])");

    /** Matched against a name with its punctuation removed. */
    private static final Pattern SECRETS = Pattern.compile(
            ".*(token|secret|signature|password|credential|jwt|hmac|sessid|sessionid)"
                    + "|.*(api|access|app|auth|client|consumer|licen[sc]e|private|secret|session|subscription)key(id)?"
                    + "|key|sig|auth|tokenauth|authorization|bearer|session|sid|passwd|pwd|otp|keypairid|hdnts|wpnonce");

    /** Pagination tokens mark a position in a list, and are the same for all callers. */
    private static final Pattern CURSORS = Pattern.compile(
            ".*(page|paging|pagination|next|prev|previous|continuation|continue|cursor|skip|sync|delta|scroll|start"
                    + "|starting|resume|resumption|after|before|offset)token");

    private static final ParseCache<Boolean> IS_TENANT = new ParseCache<>(
            name -> TENANT_WORDS.matcher(name.toLowerCase(Locale.ROOT)).find());

    private static final ParseCache<Boolean> IS_SECRET = new ParseCache<>(name -> {
        String letters = Targets.decode(name).toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
        return SECRETS.matcher(letters).matches() && !CURSORS.matcher(letters).matches();
    });

    private CallerNames() {}

    /** The broad test, used for request headers and for redacting logs. It also matches names like {@code user_id}. */
    public static boolean mayIdentifyCaller(String name) {
        return CALLER_WORDS.matcher(name.toLowerCase(Locale.ROOT)).find();
    }

    /** The narrow test: whether the value grants access, as that of {@code access_token} does. */
    public static boolean isSecret(String name) {
        return IS_SECRET.get(name);
    }

    /** Whether it names a tenant, an account or an organisation. */
    public static boolean isTenant(String name) {
        return IS_TENANT.get(name);
    }
}
