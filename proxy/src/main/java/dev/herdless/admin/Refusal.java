package dev.herdless.admin;

import dev.herdless.http.Problem;

/** A call that is not carried out, and why. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    Refusal(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
    }

    Answer answer() {
        Answer answer = Answer.of(Problem.ofRequest(status, String.valueOf(getMessage())));
        return status == 401 ? answer.with("WWW-Authenticate", "Bearer realm=\"herdless\"") : answer;
    }
}
