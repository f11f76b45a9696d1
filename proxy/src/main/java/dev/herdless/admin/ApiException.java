package dev.herdless.admin;

import dev.herdless.http.Problem;

/** A call that is not carried out, and why. */
final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    ApiException(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
    }

    AdminResponse answer() {
        AdminResponse answer = AdminResponse.of(Problem.ofRequest(status, String.valueOf(getMessage())));
        return status == 401 ? answer.with("WWW-Authenticate", "Bearer realm=\"herdless\"") : answer;
    }
}
