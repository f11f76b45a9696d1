package dev.herdless.fleet.redis;

/** The text that {@code INFO} answers with. A field that it lacks is empty, or 0. */
record ServerInfo(String lines) {
    String text(String field) {
        return lines.lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElse("");
    }

    long number(String field) {
        return Long.parseLong("0" + text(field));
    }
}
