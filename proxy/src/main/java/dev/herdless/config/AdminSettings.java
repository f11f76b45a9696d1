package dev.herdless.config;

import java.net.InetSocketAddress;

/**
 * The settings of the admin API.
 *
 * @param token empty for none
 * @param listenIsDefault true if the user gave no address, so that a higher port may be used if this one is taken
 */
public record AdminSettings(InetSocketAddress listen, String token, boolean listenIsDefault) {
    public static final InetSocketAddress DEFAULT_LISTEN = AddressSyntax.listen("9180", AddressSyntax.LOOPBACK);

    @Override
    public String toString() {
        return "admin on " + AddressSyntax.format(listen);
    }
}
