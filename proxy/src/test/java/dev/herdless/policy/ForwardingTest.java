package dev.herdless.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.herdless.http.Fields;
import dev.herdless.http.Header;
import dev.herdless.http.Request;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ForwardingTest {
    @Test
    void eachRequestGetsItsOwnForwardingFieldsWhateverCameBefore() {
        Forwarding forwarding = new Forwarding("node");
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            String peer = "10.0." + random.nextInt(4) + "." + random.nextInt(200);
            String host = random.nextBoolean() ? "a.example" : "b.example";
            String scheme = random.nextBoolean() ? "http" : "https";
            String version = random.nextBoolean() ? "1.1" : "2";
            Fields fields = new Fields().add(Header.HOST, host);

            Fields sent = forwarding.toOrigin(
                    new Request(HttpMethod.GET, "/", fields, host, scheme.equals("https"), version, peer, 0));

            assertThat(sent.get(Header.VIA)).isEqualTo(version + " node");
            assertThat(sent.get(Header.X_FORWARDED_FOR)).isEqualTo(peer);
            assertThat(sent.get(Header.FORWARDED)).isEqualTo("for=" + peer + ";host=\"" + host + "\";proto=" + scheme);
            sent.set(Header.X_FORWARDED_FOR, "changed by a later step");
        }
    }
}
