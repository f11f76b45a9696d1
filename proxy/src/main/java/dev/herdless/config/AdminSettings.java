package dev.herdless.config;

import java.net.InetSocketAddress;

/**
 * @param token empty for none
 * @param listenIsDefault nobody chose the address, so a later port will do if this one is taken
 */
public record AdminSettings(InetSocketAddress listen, String token, boolean listenIsDefault) {
    public static final InetSocketAddress DEFAULT_LISTEN = AddressSyntax.listen("9180", AddressSyntax.LOOPBACK);

    @Override
    public String toString() {
        return "admin on " + AddressSyntax.format(listen);
    }
}
