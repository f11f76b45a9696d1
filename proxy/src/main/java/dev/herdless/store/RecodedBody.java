package dev.herdless.store;

import dev.herdless.http.Body;
import dev.herdless.http.EncodedHead;

/** An envelope's body in another content coding, with the head that goes with it. */
public record RecodedBody(EncodedHead head, Body body) {}
