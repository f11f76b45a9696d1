package dev.herdless.testing;

import java.util.List;

/** Clients that have each sent a request. Their responses are read when the test first asks for them. */
public final class ClientGroup {
    private final List<Client> clients;
    private List<Response> responses;

    ClientGroup(List<Client> clients) {
        this.clients = clients;
    }

    public List<Client> clients() {
        return clients;
    }

    /** In the order of the requests. */
    public List<Response> responses() {
        if (responses == null) {
            responses = clients.stream().map(Client::read).toList();
        }
        return responses;
    }

    public List<Integer> statuses() {
        return responses().stream().map(Response::status).toList();
    }

    public List<String> texts() {
        return responses().stream().map(Response::text).toList();
    }

    public List<String> headers(String name) {
        return responses().stream()
                .flatMap(response -> response.headers(name).stream())
                .toList();
    }
}
