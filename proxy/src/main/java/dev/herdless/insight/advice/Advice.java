package dev.herdless.insight.advice;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.herdless.insight.text.Display;

/**
 * Something worth changing on a route. Nothing applies it but a person.
 *
 * @param subject the parameter, header or reason that it is about; empty if the kind says all
 * @param fix a line of YAML for the route; empty if no setting mends it
 */
public record Advice(String route, Kind kind, String subject, String message, String fix) {
    public Advice adding(String words) {
        return new Advice(route, kind, subject, message + words, fix);
    }

    /** The most urgent first. */
    public enum Kind {
        /** Shadow mode saw one key give different bodies to different callers. */
        PER_CALLER,
        /** It saw them get different bodies, and cannot tell why. */
        UNCLEAR,
        NOT_CACHED,
        /** One parameter or header makes many entries of what could be one. */
        SPLIT,
        /** Clients waited or got stale copies, since refreshes began too late. */
        BETA,
        /** Most refreshes changed nothing. */
        TTL,
        /** Shadow mode found nothing against caching. */
        READY;

        @JsonValue
        public String word() {
            return Display.word(this);
        }
    }
}
