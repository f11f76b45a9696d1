package dev.herdless.loadtest.history;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;

/**
 * A client's GET.
 *
 * @param node nodes are numbered in the order they start, so a restarted node has a new number
 * @param caller whose credential it carries; 0 for none
 */
public record Read(int id, int node, Page page, int caller, String language, long beganNanos) {
    static final String ID_FIELD = "x-request-id";
    static final String BEARER = "Bearer caller-";

    public Fields fields() {
        Fields fields = new Fields().add(ID_FIELD, Integer.toString(id)).add("accept-language", language);
        return caller == 0 ? fields : fields.add(Header.AUTHORIZATION, BEARER + caller);
    }

    /** Whether the route and the origin always allow this read to share a fetch, and its response to be stored. */
    boolean isShareable() {
        return page.kind() != Page.Kind.SOMETIMES_PRIVATE && (caller == 0 || page.kind() == Page.Kind.ACCOUNT);
    }

    boolean hasKeyOf(Read other) {
        return caller == other.caller && (!page.varies() || language.equals(other.language));
    }

    @Override
    public String toString() {
        return "read " + id + " on node " + node + " of " + page + " by caller " + caller + " in " + language;
    }
}
