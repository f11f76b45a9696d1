package dev.herdless.fleet.redis.client;

/** The reply to {@code INFO}. A missing field reads as empty, or as 0. */
public record ServerInfo(String lines) {
    public String text(String field) {
        return lines.lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElse("");
    }

    public long number(String field) {
        return Long.parseLong("0" + text(field));
    }
}
