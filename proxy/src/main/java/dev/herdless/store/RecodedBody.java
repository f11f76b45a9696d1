package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.EncodedHead;

/** An envelope's answer in one content coding. */
public record RecodedBody(EncodedHead head, Body body) {}
