package dev.herdless.admin;

import dev.herdless.http.Problem;

/** Rejects an admin request, with the status and the explanation to send to the client. */
final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    ApiException(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
    }

    AdminResponse toResponse() {
        AdminResponse response = AdminResponse.of(Problem.ofRequest(status, String.valueOf(getMessage())));
        return status == 401 ? response.with("WWW-Authenticate", "Bearer realm=\"herdless\"") : response;
    }
}
